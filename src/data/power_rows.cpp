#include "data/derived_rows.hpp"
#include "linalg/extended.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::data {
namespace {

/// Rounding the powers to double costs NIST's Filip six digits, so each keeps its low part.
class PowerRows final : public DerivedRows {
 public:
  PowerRows(std::shared_ptr<const RowSource> source, int degree)
      : DerivedRows(std::move(source)), degree_(degree) {}

  [[nodiscard]] Shape shape() const override {
    Shape shape = source_->shape();
    shape.terms *= degree_;
    shape.order = linalg::Order::column_major;
    shape.has_low_parts = true;
    shape.sparse_entries.reset();
    shape.dense_terms.reset();
    if (shape.first_unscaled) *shape.first_unscaled *= degree_;
    return shape;
  }

  linalg::Pair terms(Range rows, Range terms, Buffers& buffers) const override {
    const Index first = terms.first / degree_;
    const Index count = (terms.first + terms.size - 1) / degree_ + 1 - first;
    const linalg::Backend& host = linalg::plain_backend(Device::cpu);
    const linalg::Pair powers{buffers.terms.get(host, rows.size, count * degree_),
                              buffers.low_terms.get(host, rows.size, count * degree_)};
    const Index stride = powers.high.col_stride;
    MatrixView first_powers = powers.high.middle_cols(0, count);
    first_powers.col_stride *= degree_;
    const MatrixView features = source_->terms(rows, {first, count}, buffers).high;
    linalg::plain_backend(features.device).copy(features, first_powers);
    for (Index j = 0; j < count; ++j) {
      double* high = linalg::doubles(powers.high) + j * degree_ * stride;
      double* low = linalg::doubles(powers.low) + j * degree_ * stride;
      std::fill_n(low, rows.size, 0.0);
      for (Index at = stride; at < degree_ * stride; at += stride) {
        for (Index i = 0; i < rows.size; ++i) {
          const linalg::Extended previous{high[at - stride + i], low[at - stride + i]};
          const auto next = normalised(previous * linalg::Extended{high[i]});
          high[at + i] = next.high;
          low[at + i] = next.low;
        }
      }
    }
    return powers.middle_cols(terms.first - first * degree_, terms.size);
  }

  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    return std::make_shared<PowerRows>(source_->subset(std::move(rows)), degree_);
  }
  [[nodiscard]] std::string name_term(Index row, Index term) const override {
    const std::string feature = source_->name_term(row, term / degree_);
    const Index power = term % degree_ + 1;
    return power == 1 ? feature : feature + " to the power " + std::to_string(power);
  }

 private:
  int degree_;
};

}  // namespace

std::shared_ptr<const RowSource> power_rows(std::shared_ptr<const RowSource> source, int degree) {
  constexpr int highest_degree = 100;
  if (degree < 1 || degree > highest_degree) {
    throw InvalidInput("the polynomial degree is ", degree, "; give 1 to ", highest_degree);
  }
  return degree == 1 ? source : std::make_shared<PowerRows>(std::move(source), degree);
}

}  // namespace ridgeback::data
