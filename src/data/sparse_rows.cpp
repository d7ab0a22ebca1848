#include <mutex>

#include "data/buffer.hpp"
#include "data/compressed.hpp"
#include "data/derived_rows.hpp"

namespace ridgeback::data {
namespace {

/// The caller's sparse matrix, and its transpose from when that is first needed.
class BothWays {
 public:
  explicit BothWays(const SparseView& view)
      : format_(view.format), given_(std::make_shared<Compressed>(view)) {}

  const std::shared_ptr<const Compressed>& in(SparseView::Format format) {
    if (format == format_) return given_;
    std::call_once(once_, [&] { other_ = std::make_shared<Compressed>(given_->transposed()); });
    return other_;
  }
  [[nodiscard]] Index entries(Index row) { return in(SparseView::Format::csr)->entries(row); }
  [[nodiscard]] Index entries() const { return given_->entries(); }

 private:
  SparseView::Format format_;
  std::shared_ptr<const Compressed> given_, other_;
  std::once_flag once_;
};

/// Sparse terms beside another source's targets, weights and choice of rows.
class SparseRows final : public DerivedRows {
 public:
  SparseRows(std::shared_ptr<BothWays> matrix, std::shared_ptr<const RowSource> rest, bool whole)
      : DerivedRows(std::move(rest)),
        matrix_(std::move(matrix)),
        shape_(source_->shape()),
        whole_(whole) {
    Index entries = whole ? matrix_->entries() : 0;
    for (Index i = 0; !whole && i < shape_.rows; ++i) entries += matrix_->entries(original_row(i));
    shape_.sparse_entries = entries;
    shape_.order = linalg::Order::row_major;
    // Scattering a pair of entries costs about what a hundred dense products do.
    if (shape_.terms >= 32 && 10 * entries <= shape_.rows * shape_.terms)
      shape_.dense_terms = std::make_shared<std::vector<Index>>();
  }

  [[nodiscard]] Shape shape() const override { return shape_; }

  linalg::Pair terms(Range rows, Range terms, Buffers& buffers) const override {
    const linalg::Backend& host = linalg::plain_backend(Device::cpu);
    const MatrixView block =
        buffers.features.dense(host, terms.size, rows.size, shape_.scalar).transposed();
    host.set_zero(linalg::reshaped(block, rows.size * terms.size, 1));
    const Compressed& all = *matrix_->in(SparseView::Format::csr);
    for (Index i = 0; i < rows.size; ++i) {
      all.expand(original_row(rows.first + i), terms, block.middle_rows(i, 1));
    }
    return {block, {}};
  }

  SplitBlock split(Range rows, Buffers& buffers) const override {
    const Compressed& all = *matrix_->in(SparseView::Format::csr);
    auto* starts = buffer_in<Index>(buffers.starts, rows.size + 1);
    starts[0] = 0;
    for (Index i = 0; i < rows.size; ++i)
      starts[i + 1] = starts[i] + all.entries(original_row(rows.first + i));
    auto* indices = buffer_in<std::int32_t>(buffers.indices, starts[rows.size]);
    auto* values = buffer_in<double>(buffers.values, starts[rows.size]);
    for (Index i = 0, e = 0; i < rows.size; ++i) {
      all.for_each(original_row(rows.first + i), [&](Index index, double value) {
        indices[e] = static_cast<std::int32_t>(index);
        values[e++] = value;
      });
    }
    return {{values, rows.size, 0, 1, 1}, starts, indices, values};
  }

  [[nodiscard]] std::shared_ptr<const Compressed> sparse_terms(
      SparseView::Format format) const override {
    if (whole_) return matrix_->in(format);
    std::vector<Index> chosen(shape_.rows);
    for (Index i = 0; i < shape_.rows; ++i) chosen[i] = original_row(i);
    Compressed rows = matrix_->in(SparseView::Format::csr)->select(chosen);
    return std::make_shared<Compressed>(format == SparseView::Format::csr ? std::move(rows)
                                                                          : rows.transposed());
  }

  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    return std::make_shared<SparseRows>(matrix_, source_->subset(std::move(rows)), false);
  }
  [[nodiscard]] std::string name_term(Index row, Index term) const override {
    return source_->name_term(row, term);
  }

 private:
  std::shared_ptr<BothWays> matrix_;
  Shape shape_;
  bool whole_;
};

}  // namespace

std::shared_ptr<const RowSource> sparse_rows(const SparseView& x,
                                             std::shared_ptr<const RowSource> rest) {
  return std::make_shared<SparseRows>(std::make_shared<BothWays>(x), std::move(rest), true);
}

}  // namespace ridgeback::data
