#pragma once

// The lines between a table's rows, in a text file or a sheet: the top of the table again, or the
// start of a second table.

#include <optional>
#include <string>
#include <vector>

#include "io/header/header.hpp"

namespace ridgeback::io {

/// Follows the lines of a table in order.
///
/// A line that stood above the first row, such as the header, may come again, as it does on each
/// page of a report. But names that differ from the header's, or any names below a blank line or
/// a new title, start a second table, whose rows need not mean what the first's do.
class Interruptions {
 public:
  /// Borrows both.
  Interruptions(const Header& header, const std::string& file);

  /// Whether a line with all of its cells is a row beyond doubt, given the Look of each column.
  /// This looks at one cell of most rows.
  template <class LookAt>
  [[nodiscard]] bool is_plain_row(LookAt look_at) const {
    const Index last = std::ssize(header_->headings) - 1;
    for (const Index column : value_columns_) {
      if (look_at(column) == Look::value) return true;
    }
    if (last == 0 || !value_columns_.empty()) return last == 0;
    return look_at(last) != Look::gap && !(header_->holds_values[0] && look_at(0) == Look::text);
  }
  /// Whether any other line is one of those above the first row.
  [[nodiscard]] bool repeats_top(const TextRow& line) const;

  /// Both throw InvalidInput if a second table starts.
  void pass_row() {
    if (gap_.first_line) end_gap();
  }
  /// For any other line, blank ones included.
  void pass(const TextRow& line);

 private:
  void end_gap();
  [[nodiscard]] bool has_new_names(const TextRow& line) const;

  /// What has come since the last row.
  struct Gap {
    std::optional<Index> first_line;
    bool has_blank = false;
    bool has_old_title = false;
    bool has_new_title = false;
    std::optional<Index> table;  ///< Where a second one starts, if values follow before names do.
  };

  const Header* header_;
  const std::string* file_;
  std::vector<Index> value_columns_;  // From the right, and not the first, where titles stand.
  Gap gap_;
};

/// The first table ends on `last_line`, and the second starts on `line`.
[[noreturn]] void fail_second_table(const std::string& file, Index last_line, Index line);

}  // namespace ridgeback::io
