#pragma once

#include "validation/scorer.hpp"

namespace ridgeback::engine {

/// The mean of some weighted values and its standard error: penalties × targets each.
struct Averages {
  MatrixXd means, standard_errors;
};

/// From Σ wv, Σ w²v and Σ w²v² of `count` values with Σ w and Σ w² as given.
/// Each target's results are multiplied by its entry of `scales`, if there are any.
Averages average(const Backend& backend, const ErrorSums& sums, Index count, double weight,
                 double squared_weight, const VectorXd& scales = {});

/// Calls body(range of columns) on the host's threads, if the cells are many.
void over_columns(const Backend& backend, Index cols, Index cells,
                  const std::function<void(Range)>& body);

/// The sums that a score is made from. Accuracy has none: it needs each row's errors.
linalg::Loss loss_for(Score score);

/// Held-out rows, and the units in which their errors were measured.
struct Judged {
  const Rows& rows;
  const Columns& y;  ///< Of the rows that the model was fitted on.

  /// Lower is better: errors are in y's units, and the other scores are negated. Standard errors
  /// are over the rows, and 0 for correlation.
  [[nodiscard]] Averages scores(Score score, const ErrorSums& sums) const;
  /// The same from each row's errors: rows × (penalties · targets).
  [[nodiscard]] Averages scores_of_errors(Score score, MatrixXd errors) const;
};

}  // namespace ridgeback::engine
