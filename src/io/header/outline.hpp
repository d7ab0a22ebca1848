#pragma once

#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "io/header/cell_kinds.hpp"

namespace ridgeback::io {

/// The shape that most of a file's first rows have. Rows are told apart by comparing them with it:
/// in the columns of values, data has values and a header has text; a title does not fit at all.
struct Outline {
  explicit Outline(std::span<const TextRow> rows);

  Index size = 0;   ///< Of most rows.
  Index width = 0;  ///< The same, less the columns at the end that are empty all the way down.
  std::vector<bool> holds_values;
  Index value_columns = 0;

  [[nodiscard]] bool fits(const TextRow& row) const {
    return row.size() >= width && row.filled_width() <= size;
  }
  [[nodiscard]] Tally tally(const TextRow& row) const { return {row.cells, holds_values}; }
  /// Beyond doubt: not a line of facts such as "Year,2020,,,".
  [[nodiscard]] bool is_data(const TextRow& row) const;
  /// The first column of values in which the first of these rows has text that the others lack.
  [[nodiscard]] std::optional<Index> first_name(std::span<const TextRow> rows) const;
};

using Names = std::unordered_set<std::string_view>;

/// How many columns the table has under these names. Those at its right that are mostly empty are a
/// margin if they have no names, or if an empty column sets them apart.
[[nodiscard]] Index width_without_margin(const TextRow& names, std::span<const TextRow> rows,
                                         const Outline& outline, const Names& expected);

/// Whether the first of these rows is a header, when it has neither the names that the user
/// `expects` nor text above most values. Throws InvalidInput if it could be either.
[[nodiscard]] bool starts_with_names(std::span<const TextRow> rows, const Outline& outline,
                                     const Names& expected, const std::string& file,
                                     std::vector<std::string>& notes);

}  // namespace ridgeback::io
