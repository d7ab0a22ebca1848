#pragma once

#include "table/survey.hpp"

namespace ridgeback::table {

/// Whether one of the surveyed rows is a spreadsheet's row of totals, which reads as data and would
/// outweigh all the true rows. Its cells are the features, then the target.
[[nodiscard]] bool holds_totals(const double* row, const Survey& survey, Index features);

}  // namespace ridgeback::table
