#include <mutex>

#include "data/buffer.hpp"
#include "data/compressed.hpp"
#include "data/derived_rows.hpp"
#include "table/terms.hpp"

namespace ridgeback::table {
namespace {

using data::buffer_in;
using data::Buffers;
using data::Compressed;
using data::SplitBlock;
using linalg::Range;

class EncodedRows final : public data::DerivedRows {
 public:
  EncodedRows(std::shared_ptr<const RowSource> cells, std::shared_ptr<const Terms> terms,
              double spare_bytes)
      : DerivedRows(std::move(cells)),
        terms_(std::move(terms)),
        dense_(terms_->dense_terms()),
        spare_bytes_(spare_bytes),
        shape_(source_->shape()),
        columns_(shape_.terms) {
    shape_.terms = std::ssize(terms_->names());
    shape_.order = linalg::Order::row_major;
    if (terms_->first_unscaled() < shape_.terms) shape_.first_unscaled = terms_->first_unscaled();
    if (std::ssize(dense_) == shape_.terms) return;
    shape_.dense_terms = {terms_, &dense_};
    const Index entries = shape_.rows * (std::ssize(dense_) + terms_->entries_a_row());
    constexpr double bytes_an_entry = 3 * 12;  // By rows, by columns, and a fold's.
    if (bytes_an_entry * double(entries) <= spare_bytes) shape_.sparse_entries = entries;
  }

  [[nodiscard]] Shape shape() const override { return shape_; }

  SplitBlock split(Range rows, Buffers& buffers) const override {
    const MatrixView cells = source_->terms(rows, {0, columns_}, buffers).high;
    const Index width = std::ssize(dense_), entries = terms_->most_entries(cells);
    const Terms::Output buffer{buffer_in<double>(buffers.dense, rows.size * width),
                               buffer_in<Index>(buffers.starts, rows.size + 1),
                               buffer_in<std::int32_t>(buffers.indices, entries),
                               buffer_in<double>(buffers.values, entries)};
    terms_->write(cells, buffer);
    return {{buffer.dense, rows.size, width, std::max<Index>(width, 1), 1},
            buffer.starts,
            buffer.indices,
            buffer.values};
  }

  linalg::Pair terms(Range rows, Range terms, Buffers& buffers) const override {
    // Wide data is read in panels of columns, and making every term for each would take too long.
    const bool is_panel = shape_.terms >= shape_.rows && terms.size < shape_.terms;
    if (!is_panel && !shape_.dense_terms)
      return {split(rows, buffers).dense.middle_cols(terms.first, terms.size), {}};
    // Before the block is made, as the cells may be gathered in the same buffer.
    const SplitBlock parts = is_panel ? SplitBlock() : split(rows, buffers);
    auto* first = buffer_in<double>(buffers.features, rows.size * terms.size);
    std::fill_n(first, rows.size * terms.size, 0);
    const MatrixView block(first, rows.size, terms.size, terms.size, 1);
    if (is_panel) {
      const Compressed& all = *compressed(SparseView::Format::csr);
      for (Index i = 0; i < rows.size; ++i)
        all.expand(rows.first + i, terms, block.middle_rows(i, 1));
      return {block, {}};
    }
    for (Index i = 0; i < rows.size; ++i) {
      for_each_entry(parts, i, [&](Index term, double value) {
        if (term >= terms.first && term < terms.first + terms.size)
          first[i * terms.size + term - terms.first] = value;
      });
    }
    return {block, {}};
  }

  [[nodiscard]] std::shared_ptr<const Compressed> sparse_terms(
      SparseView::Format format) const override {
    return shape_.sparse_entries ? compressed(format) : nullptr;
  }

  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    return std::make_shared<EncodedRows>(source_->subset(std::move(rows)), terms_,
                                         shape_.sparse_entries ? spare_bytes_ : 0);
  }

  [[nodiscard]] std::string name_term(Index row, Index term) const override {
    return "the term " + terms_->names()[term] + " of row " + std::to_string(original_row(row) + 1);
  }

 private:
  /// In the order of the terms.
  template <class Visit>
  void for_each_entry(const SplitBlock& block, Index row, Visit visit) const {
    const double* dense = linalg::doubles(block.dense) + row * block.dense.row_stride;
    std::size_t j = 0;
    for (Index e = block.starts[row]; e < block.starts[row + 1]; ++e) {
      for (; j < dense_.size() && dense_[j] < block.indices[e]; ++j) visit(dense_[j], dense[j]);
      visit(block.indices[e], block.values[e]);
    }
    for (; j < dense_.size(); ++j) visit(dense_[j], dense[j]);
  }

  const std::shared_ptr<const Compressed>& compressed(SparseView::Format format) const {
    std::call_once(has_rows_, [&] { by_rows_ = compress(); });
    if (format == SparseView::Format::csr) return by_rows_;
    std::call_once(has_columns_,
                   [&] { by_columns_ = std::make_shared<Compressed>(by_rows_->transposed()); });
    return by_columns_;
  }

  [[nodiscard]] std::shared_ptr<const Compressed> compress() const {
    struct Owner {
      std::vector<Index> starts{0};
      std::vector<std::int32_t> indices;
      std::vector<double> values;
      std::optional<Compressed> matrix;
    };
    const auto all = std::make_shared<Owner>();
    auto& [starts, indices, values, matrix] = *all;
    indices.reserve(shape_.rows * (std::ssize(dense_) + terms_->entries_a_row()));
    values.reserve(indices.capacity());
    const Index step = std::max<Index>(1, (1 << 16) / (columns_ + 1));
    Buffers buffers;
    for (Index first = 0; first < shape_.rows; first += step) {
      const SplitBlock block = split({first, std::min(step, shape_.rows - first)}, buffers);
      for (Index i = 0; i < block.dense.rows; ++i) {
        for_each_entry(block, i, [&](Index term, double value) {
          if (value == 0) return;
          all->indices.push_back(static_cast<std::int32_t>(term));
          all->values.push_back(value);
        });
        starts.push_back(std::ssize(values));
      }
    }
    const Index entries = std::ssize(values);
    return {all, &matrix.emplace(SparseView{SparseView::Format::csr,
                                            shape_.rows,
                                            shape_.terms,
                                            {starts.data(), std::ssize(starts)},
                                            {indices.data(), entries},
                                            {values.data(), entries, 1, 1, entries}})};
  }

  std::shared_ptr<const Terms> terms_;
  const std::vector<Index>& dense_;
  double spare_bytes_;
  Shape shape_;
  Index columns_;
  mutable std::once_flag has_rows_, has_columns_;
  mutable std::shared_ptr<const Compressed> by_rows_, by_columns_;
};

}  // namespace

std::shared_ptr<const data::RowSource> encoded_rows(std::shared_ptr<const data::RowSource> cells,
                                                    std::shared_ptr<const Terms> terms,
                                                    double spare_bytes) {
  return std::make_shared<EncodedRows>(std::move(cells), std::move(terms), spare_bytes);
}

}  // namespace ridgeback::table
