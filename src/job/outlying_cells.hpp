#pragma once

#include "job/outcome.hpp"
#include "table/store/table.hpp"

namespace ridgeback::job {

/// Adds to the outcome the table's cells that lie far from the rest of their column, a warning that
/// names the worst of them, and the places of the rows that the tuning never held out.
void name_outliers(const table::Table& table, const CellOptions& options, Outcome& outcome);

}  // namespace ridgeback::job
