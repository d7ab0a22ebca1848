#pragma once

#include "system/rows.hpp"

namespace ridgeback::engine {

/// Ridge and least squares by iteration, where the options ask for that or it is the better route.
/// Empty if the direct solvers are to run.
std::optional<Fit> fit_by_iteration(const Rows& rows, const Options& options);

class NetProblem;
/// The elastic net without its absolute values, taken to where its conditions hold exactly.
Fit positive_ridge(const Rows& rows, const NetProblem& problem, const Options& options,
                   const VectorXd& lambdas);

}  // namespace ridgeback::engine
