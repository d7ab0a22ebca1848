#pragma once

// The options that name columns in order to shape their terms: maps, penalty factors and groups.

#include "driver/plan.hpp"

namespace ridgeback::driver {

/// Gives an encoded job those that the spec has.
void shape_terms(const Plan& plan, job::TableJob& job);

}  // namespace ridgeback::driver
