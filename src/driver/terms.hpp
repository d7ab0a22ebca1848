#pragma once

// The options that name columns in order to shape their terms: maps, penalty factors and groups.

#include "driver/plan.hpp"
#include "job/importance.hpp"

namespace ridgeback::driver {

/// Gives an encoded job those that the spec has.
void shape_terms(const Plan& plan, job::TableJob& job);

/// Those of the job's columns that its model has terms of.
[[nodiscard]] std::vector<job::ColumnTerms> terms_of_columns(const job::TableJob& job,
                                                             const Model& model);

}  // namespace ridgeback::driver
