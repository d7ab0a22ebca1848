#pragma once

// The elastic net on tall data needs only the rows' scatter, to fit on them or be judged on them.

#include "ridgeback/lasso.hpp"
#include "solvers/descent/net_problem.hpp"
#include "system/scatter.hpp"

namespace ridgeback::engine {

Scatter scatter_of(const Rows& rows);

std::unique_ptr<NetProblem> scatter_problem(Scatter scatter, const Objective& objective,
                                            std::optional<Index> first_unscaled);

/// Σ wᵢeᵢ²/W on the scatter's rows, for each of a target's solutions on others.
VectorXd scatter_errors(const Scatter& test, const Scaling& scaling, Index target,
                        const std::vector<PathPoint>& points);

/// As Summary::tune_lasso. `rows` have the weight and the count of the scatter's.
Fit tune_lasso_by_gcv(const Rows& rows, const Scatter& scatter, const LassoOptions& options,
                      bool one_standard_error);

}  // namespace ridgeback::engine
