#pragma once

#include <algorithm>

#include "system/dead_terms.hpp"
#include "table/schema.hpp"

namespace ridgeback::table {

/// The columns that are dead entries of a vector, rising.
inline std::vector<Index> dead_columns(const Schema& schema) {
  Eigen::VectorXd deviations(schema.columns.size());
  std::ranges::transform(schema.columns, deviations.begin(), &Column::deviation);
  return engine::dead_entries(deviations, engine::faint_share);
}

}  // namespace ridgeback::table
