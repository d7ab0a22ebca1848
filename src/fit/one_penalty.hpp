#pragma once

#include "fit/cholesky.hpp"

namespace ridgeback::engine {

/// Climbs from the cheapest method to the first that keeps the accuracy promise. The user's alphas,
/// one a target, are all the same. The rank is unknown if the answer did not depend on it.
Fit fit_one_penalty(System system, const VectorXd& user_alphas);

/// The fit from a factor whose system is known to have full rank.
Fit fit_at_full_rank(const System& system, const Cholesky& factor);

}  // namespace ridgeback::engine
