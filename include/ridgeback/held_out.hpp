#pragma once

#include "ridgeback/fit.hpp"

namespace ridgeback {

/// Each row's prediction by the model of the fold that tests it: rows × targets, at the options'
/// penalty (one, or one a target) and on their folds. A row that several folds test gets the mean,
/// and a row that none tests gets NaN.
[[nodiscard]] Eigen::MatrixXd held_out_on_folds(const Data& data, const Options& options);

struct HeldOutFit {
  Fit fit;
  Eigen::MatrixXd predictions;  ///< rows × targets, at the model's penalty; NaN if never held out.
  Index folds = 0;              ///< How many made the predictions; 0 for leave-one-out.
};

/// `fit`, and each row's prediction by a model fitted without it: on the options' folds if there
/// are any, else by leave-one-out or, where the fit iterates, on five shuffled folds.
[[nodiscard]] HeldOutFit fit_and_hold_out(const Data& data, Options options);

/// Each target's score on the rows where it is not NaN, with errors negated so that higher is
/// better. It is NaN for a target with fewer than two such rows, or without predictions.
[[nodiscard]] Eigen::VectorXd score_targets(const MatrixView& y, const MatrixView& predictions,
                                            const MatrixView& weights = {},
                                            Score score = Score::r2);

}  // namespace ridgeback
