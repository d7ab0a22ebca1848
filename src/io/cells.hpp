#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeback::io {

struct Cell {
  std::string_view text;  ///< Without padding and outer quotes; inner quotes are still doubled.
  const char* end;        ///< The delimiter after it, or the record's end.
  bool is_quoted = false;
  bool is_malformed = false;  ///< Text follows the closing quote.
};

/// The cell that starts at `first`, in a record that ends at `last`.
[[nodiscard]] Cell cell_at(const char* first, const char* last, char delimiter);

/// The text of the record's cells, stopping after `most`.
[[nodiscard]] std::vector<std::string> split_cells(std::string_view record, char delimiter,
                                                   std::size_t most);

/// The nearest double, if all of the text is one finite number.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

/// Empty, or one of the usual spellings of a missing value.
[[nodiscard]] bool is_missing(std::string_view text);

/// The likely cause when a cell is no number, and what to do about it.
[[nodiscard]] std::string_view advice_on_number(std::string_view text);

}  // namespace ridgeback::io
