#pragma once

// What the iterative solvers share in tuning on folds.

#include "solvers/scaled_design.hpp"
#include "validation/folds/cross_validation.hpp"

namespace ridgeback::engine {

/// One target's solutions u at some of the penalties, a column each.
using Solutions = std::function<RowMatrix(Range penalties)>;

/// The score on held-out rows of the solutions that `solve` finds for each target, with its
/// standard error over the rows.
Averages held_out_scores(const ScaledDesign& test, Score score, Index penalties,
                         const std::function<Solutions(Index target)>& solve);

/// Five shuffled folds, or only the first of them where it has rows enough to judge by.
Folds default_folds(const Rows& rows, std::uint64_t seed);

/// `count` values from `top` down to `depth` times that, evenly in the logarithm.
VectorXd falling_grid(double top, double depth, Index count);

}  // namespace ridgeback::engine
