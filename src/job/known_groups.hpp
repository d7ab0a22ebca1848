#pragma once

#include <functional>

#include "job/table_job.hpp"

namespace ridgeback::job {

/// Fits with a penalty that also serves new rows of the groups that the model knows.
///
/// Folds that keep groups whole never test a level that was fitted, so they are blind to what the
/// group's own column adds, and may choose a penalty that erases it. The search is therefore made
/// on single rows as well, and the penalty is moved towards that choice for as long as the error
/// on new groups stays within one standard error of its least.
///
/// `solve` fits and judges as the job's options say at the time, and returns its outcome. It is
/// called once unless the job has a group and chooses the penalty; its last outcome stands.
/// Whatever else its first call chooses, such as a kernel's gamma, the later ones have to keep.
void solve_for_known_groups(TableJob& job, const std::function<Outcome&()>& solve);

}  // namespace ridgeback::job
