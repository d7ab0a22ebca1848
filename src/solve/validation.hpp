#pragma once

// What the iterative solvers share in tuning on folds.

#include "fit/cross_validation.hpp"
#include "fit/rows.hpp"

namespace ridgeback::engine {

/// The mean of the folds' errors, each penalties × targets, and its standard error over the folds.
/// The penalties are left to the caller. Without weights, the folds count alike.
Curve curve_over_folds(const std::vector<MatrixXd>& errors, VectorXd weights = {});

/// Five shuffled folds, or only the first of them where it has rows enough to judge by.
Folds default_folds(const Rows& rows, std::uint64_t seed);

/// `count` values from `top` down to `depth` times that, evenly in the logarithm.
VectorXd falling_grid(double top, double depth, Index count);

}  // namespace ridgeback::engine
