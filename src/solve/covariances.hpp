#pragma once

// The elastic net on tall data needs only the rows' scatter, to fit on them or be judged on them.

#include "fit/scatter.hpp"
#include "solve/net_problem.hpp"

namespace ridgeback::engine {

Scatter scatter_of(const Rows& rows);

std::unique_ptr<NetProblem> scatter_problem(Scatter scatter, const Objective& objective,
                                            std::optional<Index> first_unscaled);

/// Σ wᵢeᵢ²/W on the scatter's rows, for each of a target's solutions on others.
VectorXd scatter_errors(const Scatter& test, const Scaling& scaling, Index target,
                        const std::vector<PathPoint>& points);

}  // namespace ridgeback::engine
