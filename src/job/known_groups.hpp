#pragma once

#include <functional>

#include "job/solve.hpp"

namespace ridgeback::job {

/// Fits with a penalty that also serves new rows of the groups that the model knows.
///
/// Folds that keep groups whole never test a level that was fitted, so they are blind to what the
/// group's own column adds, and may choose a penalty that erases it. The search is therefore made
/// on single rows as well, and the penalty is moved towards that choice for as long as the error
/// on new groups stays within one standard error of its least.
[[nodiscard]] Outcome solve_for_known_groups(TableJob& job, Judging judging);

}  // namespace ridgeback::job
