#pragma once

// What cells look like, as evidence of a file's layout. It never decides what a cell means.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/source.hpp"

namespace ridgeback::io {

using table::Index;

/// A row as it was written, with cells free of quotes and padding.
struct TextRow {
  Index line = 0;
  std::vector<std::string> cells;

  [[nodiscard]] Index size() const { return std::ssize(cells); }
  [[nodiscard]] Index filled() const;
  /// Not counting empty cells at the end.
  [[nodiscard]] Index filled_width() const;
  [[nodiscard]] bool is_comment() const;
  /// A line drawn with dashes or the like.
  [[nodiscard]] bool is_rule() const;
  /// Its start, with spaces between the cells.
  [[nodiscard]] std::string joined() const;
};

/// A gap is empty, or a spelling or sign for a missing value. A value is a number or a date in
/// any notation that uses digits.
enum class Look { gap, value, text };
[[nodiscard]] Look look_of(std::string_view cell);

/// Words or stars, which may stand beside a row, as against a number with a unit or a missing one.
[[nodiscard]] bool is_remark(std::string_view cell);

[[nodiscard]] std::optional<Index> whole_number(std::string_view cell);
[[nodiscard]] bool is_year(std::string_view cell);

/// The length that most rows have, where rows with values count for more than titles and notes.
/// Remarks after the last value do not count, if the header and some row end there.
[[nodiscard]] Index usual_size(std::span<const TextRow> rows);

/// What a row has in the columns that usually hold values.
struct Tally {
  Index values = 0, texts = 0;

  Tally(std::span<const std::string> cells, const std::vector<bool>& holds_values);
};

}  // namespace ridgeback::io
