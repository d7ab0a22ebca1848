#include <cstdlib>

#include "data/derived_rows.hpp"

namespace ridgeback::data {
namespace {

/// Narrow terms beside another source's targets, weights and choice of rows.
class NarrowRows final : public DerivedRows {
 public:
  NarrowRows(const NarrowView& x, std::shared_ptr<const RowSource> rest)
      : DerivedRows(std::move(rest)),
        x_(x),
        by_rows_(std::abs(x.col_stride) <= std::abs(x.row_stride)) {}

  [[nodiscard]] Shape shape() const override {
    Shape shape = source_->shape();
    shape.order = by_rows_ ? linalg::Order::row_major : linalg::Order::column_major;
    return shape;
  }

  linalg::Pair terms(Range rows, Range terms, Buffers& buffers) const override {
    const MatrixView block = buffers.features.get(
        linalg::plain_backend(Device::cpu), rows.size, terms.size, Scalar::float64,
        by_rows_ ? linalg::Order::row_major : linalg::Order::column_major);
    using enum NarrowView::Type;
    const auto widen = x_.type == int8    ? &NarrowRows::widen<std::int8_t>
                       : x_.type == uint8 ? &NarrowRows::widen<std::uint8_t>
                       : x_.type == int16 ? &NarrowRows::widen<std::int16_t>
                                          : &NarrowRows::widen<Eigen::half>;
    (this->*widen)(rows, terms, block);
    return {block, {}};
  }

  [[nodiscard]] const NarrowView* narrow_terms() const override { return &x_; }
  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    return narrow_rows(x_, source_->subset(std::move(rows)));
  }
  [[nodiscard]] std::string name_term(Index row, Index term) const override {
    return source_->name_term(row, term);
  }

 private:
  template <class T>
  void widen(Range rows, Range terms, const MatrixView& block) const {
    const T* corner = static_cast<const T*>(x_.data) + terms.first * x_.col_stride;
    std::vector<Index> starts(rows.size);
    for (Index i = 0; i < rows.size; ++i) starts[i] = original_row(rows.first + i) * x_.row_stride;
    const Index lines = by_rows_ ? rows.size : terms.size,
                length = by_rows_ ? terms.size : rows.size;
    for (Index line = 0; line < lines; ++line) {
      double* to = linalg::doubles(block) + line * (by_rows_ ? block.row_stride : block.col_stride);
      const T* from = corner + (by_rows_ ? starts[line] : line * x_.col_stride);
      if (by_rows_ && x_.col_stride == 1) {
#pragma omp simd
        for (Index k = 0; k < length; ++k) to[k] = double(from[k]);
      } else {
        for (Index k = 0; k < length; ++k)
          to[k] = double(from[by_rows_ ? k * x_.col_stride : starts[k]]);
      }
    }
  }

  NarrowView x_;
  bool by_rows_;
};

}  // namespace

std::shared_ptr<const RowSource> narrow_rows(const NarrowView& x,
                                             std::shared_ptr<const RowSource> rest) {
  return std::make_shared<NarrowRows>(x, std::move(rest));
}

}  // namespace ridgeback::data
