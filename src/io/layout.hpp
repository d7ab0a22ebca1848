#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/records.hpp"

namespace ridgeback::io {

/// What the user says about a file. The rest is worked out from its first rows.
struct ReadOptions {
  std::optional<char> delimiter;
  std::optional<bool> has_header;
  Line skipped_lines = 0;
  /// Names that the user expects. Finding them in the first row shows that it is a header.
  std::vector<std::string> expected_names;
};

struct Layout {
  char delimiter = ',';
  bool has_header = false;
  /// The header's first cell is empty, as R and pandas write it above row names.
  bool has_row_names = false;
  Line first_line = 1;  ///< Of the header, or else of the first row.
  /// One a column; "column3" for a third column that has none.
  std::vector<std::string> names;
};

/// Looks at the text ahead without consuming it. Throws InvalidInput rather than guess.
[[nodiscard]] Layout detect_layout(BlockReader& reader, const ReadOptions& options);

}  // namespace ridgeback::io
