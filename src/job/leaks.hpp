#pragma once

#include "ridgeback/path.hpp"
#include "table/store/table.hpp"

namespace ridgeback::job {

/// A sentence for each target that is an exact function of some features: a linear one, a product
/// of powers, or a monotone function of one. `path`, if not null, made `fit` and settles the first
/// on all rows; the rest is judged on a sample.
[[nodiscard]] std::vector<std::string> find_leaks(const table::Table& table, const Path* path,
                                                  const Fit& fit, const CellOptions& options);

}  // namespace ridgeback::job
