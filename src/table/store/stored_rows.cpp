// A table's decoded cells as a row source, wherever they are kept.

#include <algorithm>
#include <atomic>
#include <numeric>

#include "table/store/store.hpp"
#include "table/store/table.hpp"

namespace ridgeback::table {

using data::Buffers;
using linalg::Range;

class StoredRows final : public data::RowSource {
 public:
  explicit StoredRows(std::shared_ptr<const Table> table,
                      std::optional<std::vector<Index>> chosen = {})
      : table_(std::move(table)), roles_(table_->roles_), chosen_(std::move(chosen)) {}

  [[nodiscard]] Shape shape() const override {
    return {.rows = chosen_ ? std::ssize(*chosen_) : table_->rows(),
            .terms = std::ssize(table_->kept_),
            .targets = roles_.targets,
            .weighted = roles_.weights.has_value(),
            .scalar = table_->scalar_,
            .order = linalg::Order::row_major,
            .target_order = linalg::Order::row_major,
            .is_mapped = !table_->is_in_memory()};
  }

  linalg::Pair terms(Range rows, Range terms, Buffers& buffers) const override {
    return {read(rows, terms, buffers, buffers.features), {}};
  }
  MatrixView targets(Range rows, Range targets, Buffers& buffers) const override {
    return read(rows, {roles_.features + targets.first, targets.size}, buffers, buffers.targets);
  }
  MatrixView weights(Range rows, Buffers& buffers) const override {
    return read(rows, {roles_.weights.value_or(0), 1}, buffers, buffers.weights);
  }

  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    for (Index& row : rows) row = original_row(row);
    return std::make_shared<StoredRows>(table_, std::move(rows));
  }
  [[nodiscard]] std::string name_term(Index row, Index term) const override {
    return table_->describe(original_row(row), term);
  }
  [[nodiscard]] Index original_row(Index row) const override {
    return chosen_ ? (*chosen_)[row] : row;
  }

 private:
  /// One worker's piece of the table, and the whole rows of its last block, whose terms, targets
  /// and weights are asked for in turn.
  struct Window {
    std::shared_ptr<const Table> table;  // Outlives the cursor's reader.
    Table::Cursor cursor;
    Index piece = -1;
    Cells of_piece;
    Index owner = -1;
    Range rows;
    Cells of_block;
    Batch gathered;
  };

  MatrixView read(Range rows, Range columns, Buffers& buffers, linalg::Scratch& scratch) const {
    const auto view = [&](const double* first) {
      return MatrixView(first + columns.first, rows.size, columns.size,
                        std::ssize(roles_.slots) + 1, 1);
    };
    if (table_->is_in_memory() && !chosen_) return view(table_->store_->all().row(rows.first));
    if (chosen_ && table_->is_in_memory()) {
      // Only these columns: wide data is read a few at a time.
      const linalg::Backend& host = linalg::plain_backend(Device::cpu);
      const MatrixView block =
          scratch.dense(host, columns.size, rows.size, Scalar::float64).transposed();
      host.gather(view(table_->store_->all().row(0)), chosen_->data() + rows.first, block);
      return block;
    }
    auto* window = static_cast<Window*>(buffers.cursor.get());
    if (window == nullptr || window->table != table_) {
      buffers.cursor = std::make_shared<Window>(Window{table_});
      window = static_cast<Window*>(buffers.cursor.get());
    }
    if (window->owner != identity_ || window->rows.first != rows.first ||
        window->rows.size != rows.size) {
      window->owner = -1;
      window->of_block = gather(rows, *window);
      window->owner = identity_;
      window->rows = rows;
    }
    return view(window->of_block.data);
  }

  Cells gather(Range rows, Window& window) const {
    const Index columns = std::ssize(roles_.slots);
    const std::vector<Index>& firsts = table_->firsts_;
    const auto find = [&](Index row) {
      if (window.piece < 0 || row < firsts[window.piece] || row >= firsts[window.piece + 1]) {
        const Index piece = table_->piece_of(row);
        window.piece = -1;
        window.of_piece = table_->decoded(piece, window.cursor);
        window.piece = piece;
      }
      return window.of_piece.row(row - firsts[window.piece]);
    };
    if (!chosen_ && rows.size > 0) {
      double* first = find(rows.first);
      if (rows.first + rows.size <= firsts[window.piece + 1]) return {first, rows.size, columns};
    }
    // In the file's order, so that no piece is read twice.
    std::vector<Index> order(rows.size);
    std::iota(order.begin(), order.end(), 0);
    const auto row_of = [&](Index i) { return original_row(rows.first + i); };
    if (!std::ranges::is_sorted(order, {}, row_of)) std::ranges::sort(order, {}, row_of);
    window.gathered.start(rows.size, columns);
    for (const Index i : order) std::copy_n(find(row_of(i)), columns + 1, window.gathered.row(i));
    return window.gathered.cells();
  }

  static inline std::atomic<Index> made = 0;

  std::shared_ptr<const Table> table_;
  const Roles& roles_;
  std::optional<std::vector<Index>> chosen_;
  Index identity_ = made++;
};

std::shared_ptr<const data::RowSource> Table::cells() const {
  return std::make_shared<StoredRows>(shared_from_this());
}

}  // namespace ridgeback::table
