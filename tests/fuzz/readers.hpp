#pragma once

#include "harness.hpp"
#include "io/open.hpp"

namespace ridgeback::fuzz {

struct Cell {
  std::uint64_t bits = 0;  ///< 0 for text.
  std::string text;

  bool operator==(const Cell&) const = default;
};

struct Content {
  std::vector<std::string> names;
  std::vector<Cell> cells;  ///< By rows.
  std::vector<table::Index> lines;
  char decimal_mark = '.';

  bool operator==(const Content&) const = default;
};

/// All that a reader finds in the file, or nothing if it is refused. Checks that text is UTF-8,
/// that numbers are finite, and that a second pass finds the same.
[[nodiscard]] std::optional<Content> content_of(const std::string& file,
                                                const io::OpenOptions& options,
                                                bool as_text = false);

/// Judges the table, with its first column as the target. One `choice` in eight goes on to fit or
/// summarise it in one of several ways, and checks that what is saved can be loaded.
void use_table(const std::string& file, const io::OpenOptions& options, unsigned choice);

}  // namespace ridgeback::fuzz
