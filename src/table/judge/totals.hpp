#pragma once

// A spreadsheet's totals, subtotals and averages read as data, and would outweigh the true rows.

#include <functional>

#include "table/judge/lexicon.hpp"

namespace ridgeback::table {

struct Totals {
  std::vector<double> places;  ///< Of their rows, as cells.
  /// Otherwise, a label that says "total" in a row that does not add up, and its slot.
  std::optional<std::pair<Example, Index>> doubtful;
};

/// Calls visit(row) for each surveyed row, from the first or from the last, while that returns
/// true.
using RowWalk =
    std::function<void(bool backwards, const std::function<bool(const double*)>& visit)>;

/// A row's cells are the features, then the target. More may show once these rows are dropped.
[[nodiscard]] Totals find_totals(const Survey& survey, const Lexicon& lexicon, Index features,
                                 const RowWalk& walk);

}  // namespace ridgeback::table
