#include "data/same_terms.hpp"

namespace ridgeback::data {
namespace {

/// The caller's arrays, or some of their rows.
class ArrayRows final : public RowSource {
 public:
  explicit ArrayRows(const Data& data) : data_(data), home_(data.x.device) {}
  /// The copies keep alive what `data` views.
  ArrayRows(const Data& data, Device home, std::vector<Array> copies,
            std::optional<std::vector<Index>> rows = {})
      : data_(data), home_(home), copies_(std::move(copies)), chosen_(std::move(rows)) {}

  [[nodiscard]] Shape shape() const override {
    return {.rows = chosen_ ? std::ssize(*chosen_) : data_.x.rows,
            .terms = data_.x.cols,
            .targets = data_.y.cols,
            .weighted = !data_.weights.empty(),
            .scalar = data_.x.scalar,
            .order = linalg::order_of(data_.x.dense()),
            .target_order = linalg::order_of(data_.y),
            .home = home_};
  }

  linalg::Pair terms(Range rows, Range terms, Buffers& buffers) const override {
    return {take(data_.x.dense().middle_cols(terms.first, terms.size), rows, buffers.features), {}};
  }
  MatrixView targets(Range rows, Range targets, Buffers& buffers) const override {
    return take(data_.y.middle_cols(targets.first, targets.size), rows, buffers.targets);
  }
  MatrixView weights(Range rows, Buffers& buffers) const override {
    return take(data_.weights, rows, buffers.weights);
  }

  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    if (chosen_) {
      for (Index& row : rows) row = (*chosen_)[row];
    }
    return std::make_shared<ArrayRows>(data_, home_, copies_, std::move(rows));
  }

  [[nodiscard]] std::string name_term(Index row, Index term) const override {
    return "X[" + std::to_string(original_row(row)) + ", " + std::to_string(term) + "]";
  }
  [[nodiscard]] Index original_row(Index row) const override {
    return chosen_ ? (*chosen_)[row] : row;
  }

 private:
  MatrixView take(const MatrixView& matrix, Range rows, linalg::Scratch& scratch) const {
    if (!chosen_) return matrix.middle_rows(rows.first, rows.size);
    const Index* indices = chosen_->data() + rows.first;
    Index run = 1;
    while (run < rows.size && indices[run] == indices[0] + run) ++run;
    if (run == rows.size) return matrix.middle_rows(indices[0], rows.size);
    const linalg::Backend& owner = linalg::plain_backend(matrix.device);
    const MatrixView block =
        scratch.get(owner, rows.size, matrix.cols, matrix.scalar, linalg::order_of(matrix));
    owner.gather(matrix, indices, block);
    return block;
  }

  Data data_;
  Device home_;
  std::vector<Array> copies_;
  std::optional<std::vector<Index>> chosen_;
};

/// One source's terms, with another's targets and weights.
class PairedRows final : public SameTerms {
 public:
  using SameTerms::SameTerms;

  [[nodiscard]] Shape shape() const override {
    Shape shape = terms_->shape();
    const Shape rest = source_->shape();
    shape.targets = rest.targets;
    shape.weighted = rest.weighted;
    shape.target_order = rest.target_order;
    return shape;
  }
  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    auto terms = terms_->subset(rows);
    return std::make_shared<PairedRows>(std::move(terms), source_->subset(std::move(rows)));
  }
};

}  // namespace

std::shared_ptr<const RowSource> resident_rows(const Data& data, const linalg::Backend& backend) {
  std::vector<Array> copies;
  const auto resident = [&](const MatrixView& m) -> MatrixView {
    if (m.empty() || m.device == backend.device()) return m;
    copies.push_back(backend.matrix(m.rows, m.cols, m.scalar, linalg::order_of(m)));
    backend.copy(m, copies.back());
    return copies.back();
  };
  const Data there{resident(data.x.dense()), resident(data.y), resident(data.weights)};
  return std::make_shared<ArrayRows>(there, data.x.device, std::move(copies));
}

std::shared_ptr<const RowSource> array_rows(const Data& data) {
  if (data.x.is_dense()) return std::make_shared<ArrayRows>(data);
  const std::shared_ptr<const RowSource>& made = data.x.source();
  if (made && data.y.data == nullptr) return made;
  MatrixView outline;  // Only its shape is read.
  outline.rows = data.x.rows;
  outline.cols = data.x.cols;
  outline.scalar = data.x.scalar;
  auto rest = array_rows({outline, data.y, data.weights});
  if (made) return std::make_shared<PairedRows>(made, std::move(rest));
  if (const auto& narrow = data.x.narrow()) return narrow_rows(*narrow, std::move(rest));
  return sparse_rows(*data.x.sparse(), std::move(rest));
}

}  // namespace ridgeback::data

ridgeback::Design::Design(std::shared_ptr<const data::RowSource> source)
    : source_(std::move(source)) {
  const data::RowSource::Shape shape = source_->shape();
  rows = shape.rows;
  cols = shape.terms;
  scalar = shape.scalar;
}
