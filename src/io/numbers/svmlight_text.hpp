#pragma once

// The lines of svmlight, as in "2.5 qid:3 1:0.5 17:2 # a comment".

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "table/source.hpp"

namespace ridgeback::io {

using table::Index;

/// Rows as they were written. Reusing it reuses its memory.
struct SvmlightRows {
  std::vector<double> labels;         ///< NaN where a line has none.
  std::vector<Index> lines;           ///< From 0.
  std::vector<Index> starts;          ///< One more than the rows, from 0.
  std::vector<table::Entry> entries;  ///< Within a row, by rising index.
  Index line_count = 0;               ///< With blank lines and comments.

  [[nodiscard]] Index rows() const { return std::ssize(labels); }

  [[nodiscard]] std::span<const table::Entry> entries_of(Index row) const {
    return {entries.data() + starts[row], entries.data() + starts[row + 1]};
  }

  /// Takes whole lines, the last of which ends with a line break too. Returns what is wrong with
  /// line `line_count`, or nothing.
  [[nodiscard]] std::string parse(std::string_view text);
};

/// Whether the first line that is more than a number is a label and pairs.
[[nodiscard]] bool starts_like_svmlight(std::string_view start);

}  // namespace ridgeback::io
