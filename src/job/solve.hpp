#pragma once

// From a job's terms to a model and its held-out figures, by whichever route suits the job.

#include "job/table_job.hpp"

namespace ridgeback::job {

/// Folds for what cannot leave one row out, and for a user who names no number.
constexpr Index usual_folds = 5;

/// Which held-out figures an outcome is to have.
enum class Judging {
  none,         ///< The model alone, by the quickest route.
  predictions,  ///< None yet, but `held_out_predictions` will be called.
  errors,
};

/// Fits or tunes as the job's options and method say. The outcome's options are those that ran, so
/// they have an iteration's folds. Throws InvalidInput if no route fits in the memory allowed.
[[nodiscard]] Outcome solve(TableJob& job, Judging judging);

/// Each row's prediction at the outcome's penalty by a model fitted without it, on the scale of the
/// terms; NaN for a row that is never held out. Without folds, single rows are left out if the
/// route can do that, and shuffled folds are taken if it cannot.
[[nodiscard]] Eigen::MatrixXd held_out_predictions(TableJob& job, const Outcome& outcome,
                                                   const Folds& folds);

/// The memory that a kernel of this order takes.
[[nodiscard]] double bytes_for_kernel(Index landmarks, Index rows, Index features);

}  // namespace ridgeback::job
