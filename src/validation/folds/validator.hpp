#pragma once

// The loops over folds. A solver says only what it finds on a fold.

#include "ridgeback/folds.hpp"
#include "validation/scores.hpp"

namespace ridgeback::engine {

/// A fold's training or test rows. Throws InvalidInput, naming the fold, if they have no weight.
Rows fold_rows(const Rows& rows, const Folds& folds, Index fold, std::vector<Index> Split::* part);

/// The scores on the first of the folds that are left, and on any more that are best done with it.
using FoldScores = std::function<std::vector<Averages>(Range left)>;
/// Those of a solver that does so many folds side by side, each by itself.
FoldScores side_by_side(const Backend& backend, Index count,
                        std::function<Averages(Index fold)> score);

/// The mean of the folds' scores and its standard error, which a single split takes from its rows.
/// The penalties are left to the caller.
Curve validate_on_folds(const Rows& rows, const Folds& folds, const Tuning& tuning,
                        const FoldScores& scores_of);

/// Each row's mean prediction by the folds that test it, or NaN if none does. `by_fold` has the
/// predictions of each fold's test rows.
MatrixXd predictions_by_row(const Folds& folds, Index rows, const std::vector<MatrixXd>& by_fold);

}  // namespace ridgeback::engine
