#pragma once

// Where a table starts and ends among the rows of a text file or a sheet, and what its columns are
// called.

#include <optional>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "io/header/cell_kinds.hpp"
#include "io/open.hpp"

namespace ridgeback::io {

struct Header {
  std::vector<table::Heading> headings;
  std::optional<Index> line;       ///< Of the names, if there are any.
  Index first_data_line = 0;       ///< What lies above it is no data.
  std::vector<bool> holds_values;  ///< For each column: numbers or dates, in the first rows.
  std::vector<std::string> notes;
  std::string advice_on_names;

  // What tells later lines apart. A line is kept as TextRow::joined() gives it.
  std::string names;
  std::unordered_set<std::string> top;         ///< The lines with text above the first row.
  std::unordered_set<std::string> last_cells;  ///< Of the first rows, if that column holds text.
  Index padded_size = 0;  ///< Of the header and the rows, if they go on to the right of the table.
  bool is_double_spaced = false;

  /// Sets most of those from the first rows that are not empty.
  void remember(std::span<const TextRow> rows);
  /// Whether the row has a cell for each column, and at most a remark after them.
  [[nodiscard]] bool fits(const TextRow& row) const;
};

/// From the first thousand rows or so below `options.skipped_lines`; empty ones may be among them.
/// A sheet's rows are all given the same length. Throws InvalidInput rather than guess.
[[nodiscard]] Header find_header(std::vector<TextRow> rows, const OpenOptions& options,
                                 const std::string& file);

/// How many of a table's last rows, empty ones included, are notes below it.
[[nodiscard]] std::size_t count_footnotes(std::span<const TextRow> last_rows, const Header& header);
/// For Source::notes(), given those rows.
[[nodiscard]] std::string note_on_footnotes(std::span<const TextRow> footnotes);

/// Names the nameless by position and numbers repeated names, with a note. Marks row names.
void complete_names(std::vector<table::Heading>& headings, std::vector<std::string>& notes);

}  // namespace ridgeback::io
