#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "io/workbook/zip.hpp"
#include "table/source.hpp"

namespace ridgeback::io {

using table::Index;

/// A formula whose result the file does not have.
constexpr double unsaved_cell = table::text_cell(table::payload_bits);
constexpr bool is_unsaved(double cell) {
  return std::bit_cast<std::uint64_t>(cell) == std::bit_cast<std::uint64_t>(unsaved_cell);
}
constexpr bool is_empty(double cell) {
  return std::bit_cast<std::uint64_t>(cell) == std::bit_cast<std::uint64_t>(table::missing_cell);
}

struct Sheet {
  /// A filled cell. Its place counts from 0, and its text is the workbook's.
  struct Cell {
    std::int32_t row;
    std::int32_t column;
    double value;
  };
  std::string name;
  bool is_hidden = false;
  bool is_kept = false;  ///< If not, all that matters is whether it has data.
  bool has_data = false;
  std::deque<Cell> cells;  ///< By rows.
  /// Those that are hidden or filtered out, each from a first to one past the last.
  using Ranges = std::vector<std::pair<Index, Index>>;
  Ranges hidden_rows, hidden_columns;
};

/// What the readers of spreadsheets fill: the cells of the wanted sheet, and the others' names.
class Workbook {
 public:
  static constexpr Index most_rows = 1 << 24;
  static constexpr Index most_columns = 1 << 14;

  /// `wanted` is a name, else a position from 1, or empty for the first visible sheet with data.
  Workbook(std::string file, std::string wanted, double most_bytes);

  /// The cell for this text, which is missing_cell if it is empty.
  [[nodiscard]] double add_text(std::string_view text);
  [[nodiscard]] std::string_view text(double cell) const;

  void add_sheet(std::string name, bool is_hidden);
  /// Whether more cells of that sheet matter.
  [[nodiscard]] bool wants_more() const {
    return sheets_.back().is_kept || !sheets_.back().has_data;
  }
  /// Rows come in order. Throws InvalidInput if they do not, or past a limit.
  void put(Index row, Index column, double value);
  /// The same for a formula's result that its writer may not have computed. Such writers store 0,
  /// so a column in which they are all 0 has none.
  void put_doubtful(Index row, Index column, double value);
  void hide(Sheet::Ranges Sheet::* ranges, Index first, Index end);
  /// The cell there is merged with those below it, down to `last_row`, and stands for each.
  void merge_down(Index row, Index column, Index last_row);
  void end_sheet();

  [[nodiscard]] Index bytes() const { return bytes_; }

  /// The wanted sheet, once all are added. Throws InvalidInput if it is absent or empty.
  [[nodiscard]] const Sheet& chosen(std::vector<std::string>& notes) const;

 private:
  void account(Index bytes);

  std::string file_;
  std::string wanted_;
  std::deque<Sheet> sheets_;
  std::map<std::pair<Index, Index>, Index> merged_;  // Last rows, by row and column.
  std::vector<Index> doubtful_;                      // Among the sheet's cells.
  bool has_default_ = false;
  std::string texts_;
  std::vector<Index> text_starts_{0};
  Index most_bytes_;
  Index bytes_ = 0;
};

/// Each returns false if the archive is not of its kind.
bool read_xlsx(Zip& zip, Workbook& workbook);
bool read_ods(Zip& zip, Workbook& workbook);

}  // namespace ridgeback::io
