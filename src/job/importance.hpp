#pragma once

#include "job/table_job.hpp"

namespace ridgeback::job {

/// A column, and the terms that are made of it.
struct ColumnTerms {
  std::string name;
  std::vector<Index> terms;
};

/// For each target, how far the held-out error rises without each column, largest first. The job
/// has its path. Rows are held out in the job's folds, or else one by one.
[[nodiscard]] std::vector<std::vector<Importance>> importance_of(
    TableJob& job, const Outcome& outcome, const std::vector<ColumnTerms>& columns);

}  // namespace ridgeback::job
