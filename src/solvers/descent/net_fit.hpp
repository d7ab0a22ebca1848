#pragma once

#include "solvers/descent/net_problem.hpp"
#include "solvers/progress.hpp"

namespace ridgeback::engine {

inline Shortfalls descent_shortfalls() { return {"coordinate descent", "duality gap"}; }

/// Solves, and records how each point ended, in y's units.
std::vector<PathPoint> solve_and_record(const NetProblem& problem, const PathRequest& request,
                                        Convergence& convergence, Shortfalls& shortfalls);

/// The model with each target at the one strength of its request. The penalties are left to the
/// caller. If `promised`, the report also says where conditioning may have cost the promise.
Fit fit_net(const Rows& rows, const NetProblem& problem,
            const std::function<PathRequest(Index target)>& request_for, bool promised = false);

}  // namespace ridgeback::engine
