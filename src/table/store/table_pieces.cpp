// A table's pieces after the first pass: read again if need be, without dropped rows, and decoded.

#include <algorithm>

#include "linalg/threads.hpp"
#include "report/text.hpp"
#include "table/cells/dates.hpp"
#include "table/judge/lexicon.hpp"
#include "table/store/store.hpp"
#include "table/store/table.hpp"

namespace ridgeback::table {
namespace {

/// Removes rows in place, and marks them among those of `marks` that are not yet marked.
template <class Predicate>
void drop_rows(Cells& cells, std::vector<bool>* marks, Predicate is_dropped) {
  Index kept = 0, mark = -1;
  for (Index i = 0; i < cells.rows; ++i) {
    for (++mark; marks != nullptr && !marks->empty() && (*marks)[mark];) ++mark;
    if (!is_dropped(cells.row(i))) {
      if (kept < i) std::copy_n(cells.row(i), cells.stride(), cells.row(kept));
      ++kept;
    } else if (marks != nullptr) {
      if (marks->empty()) marks->resize(cells.rows);
      (*marks)[mark] = true;
    }
  }
  cells.rows = kept;
}

}  // namespace

Index Table::piece_of(Index row) const {
  return std::ranges::upper_bound(firsts_, row) - firsts_.begin() - 1;
}

void Table::read_again(Index piece, Cursor& cursor) const {
  if (!cursor.reader) cursor.reader = source_->reader(roles_.wanted());
  cursor.reader->seek(piece);
  cursor.reader->decode(cursor.batch);
}

Index Table::drop_rows_without_target(Cells& cells, Piece* piece) const {
  Index count = 0;
  drop_rows(cells, piece != nullptr ? &piece->lacks_target : nullptr, [&](const double* row) {
    const double* targets = row + roles_.features;
    if (std::none_of(targets, targets + roles_.targets, is_blank)) return false;
    count += std::all_of(row, row + cells.columns, is_blank) ? 0 : 1;
    return true;
  });
  return count;
}

Cells Table::revised(Index piece, Cursor& cursor, Piece* record) const {
  Cells cells;
  if (store_->has_cells()) {
    cells = store_->load(piece, cursor.batch);
  } else {
    read_again(piece, cursor);
    lexicon_->absorb(cursor.batch);
    cells = cursor.batch.cells();
    drop_rows_without_target(cells, nullptr);
    if (cells.rows != store_->rows(piece)) fail_changed();
  }
  lexicon_->revise(cells);
  if (required_.empty() && totals_.empty()) return cells;
  // A piece that is read again has the rows that an earlier survey dropped, so its marks start
  // anew.
  if (record != nullptr && !is_in_memory()) record->is_dropped = record->lacks_target;
  drop_rows(cells, record != nullptr ? &record->is_dropped : nullptr, [&](const double* row) {
    return std::ranges::binary_search(totals_, row[cells.columns]) ||
           std::ranges::any_of(required_, [&](Index slot) { return is_blank(row[slot]); });
  });
  return cells;
}

void Table::decode(const Cells& cells) const {
  const Index features = std::ssize(kept_);
  const bool has_gaps = features > 0 && kept_.back() >= features;
  for (Index i = 0; i < cells.rows; ++i) {
    double* row = cells.row(i);
    for (const auto& [slot, positions, of_missing] : decodings_) {
      double& cell = row[slot];
      if (is_text(cell)) {
        if (text_number(cell) >= std::ssize(positions)) fail_changed();
        cell = positions[text_number(cell)];
      } else {
        cell = is_date(cell) ? days_of(cell) : of_missing;
      }
    }
    // Swapping, unlike copying, keeps a label that was left out as a feature.
    for (Index j = 0; has_gaps && j < features; ++j) std::swap(row[j], row[kept_[j]]);
  }
}

Cells Table::decoded(Index piece, Cursor& cursor) const {
  if (is_in_memory()) return store_->load(piece, cursor.batch);
  const Cells cells = revised(piece, cursor);
  if (cells.rows != firsts_[piece + 1] - firsts_[piece]) fail_changed();
  decode(cells);
  return cells;
}

void Table::fail_changed() const {
  throw FileError(source_->name(), " changed while it was being read\nhint: wait until it is ",
                  "written, or fit a copy");
}

Array Table::held(Index slot, Index count) const {
  const auto view = [&](const Cells& cells) {
    return MatrixView(cells.data + slot, cells.rows, count, cells.stride(), 1);
  };
  if (is_in_memory())
    return {view(store_->all()), std::const_pointer_cast<Table>(shared_from_this())};
  require_memory(8 * double(rows() * count),
                 report::join("holding a column of ", report::counted(rows(), "row")));
  const linalg::Backend& host = linalg::plain_backend(Device::cpu);
  Array result = host.matrix(rows(), count);
  std::vector<Cursor> cursors(threads());
  const auto copy = [&](Index piece, int worker) {
    const MatrixView part = view(decoded(piece, cursors[worker]));
    host.copy(part, result.middle_rows(firsts_[piece], part.rows));
  };
  linalg::parallel_for(store_->pieces(), threads(), copy, execution_.interrupted);
  return result;
}

MatrixView Table::feature_cells() const { return held(0, std::ssize(kept_)); }

Array Table::labels(Index need) const {
  Index slot = roles_.labels[need];
  const bool is_decoded_as_levels = roles_.slots[slot].as_levels;
  // The column is followed through the swaps of decode().
  for (Index j = 0; j < std::ssize(kept_); ++j) {
    if (slot == j || slot == kept_[j]) slot = j + kept_[j] - slot;
  }
  if (is_decoded_as_levels) return held(slot, 1);
  Eigen::VectorXd values = held(slot, 1).to_eigen();
  std::vector<double> distinct(values.begin(), values.end());
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  for (double& value : values)
    value = double(std::ranges::lower_bound(distinct, value) - distinct.begin());
  return Array::copy_of(values);
}

std::optional<Index> Table::feature_of_label(Index need) const {
  const auto found = std::ranges::find(kept_, roles_.labels[need]);
  return found != kept_.end() ? std::optional(found - kept_.begin()) : std::nullopt;
}

Place Table::place_of(Index row) const {
  const Index piece = piece_of(row);
  Cursor cursor;
  return decoded(piece, cursor).place(row - firsts_[piece]);
}

std::string Table::describe(Index row, Index column) const {
  const Index features = std::ssize(kept_);
  const Index slot = column < features ? kept_[column] : roles_.features + column - features;
  return table::describe(*source_, place_of(row), roles_.slots[slot].column);
}

std::vector<Index> Table::source_rows(std::vector<Index> rows) const {
  auto wanted = rows.begin();
  Index row = 0, position = 0;
  for (const Piece& piece : pieces_) {
    for (Index i = 0; i < piece.source_rows; ++i, ++position) {
      if (!piece.is_dropped.empty() && piece.is_dropped[i]) continue;
      while (wanted != rows.end() && *wanted == row) *wanted++ = position;
      ++row;
    }
  }
  return rows;
}

}  // namespace ridgeback::table
