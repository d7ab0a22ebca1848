#pragma once

#include "fit/system.hpp"

namespace ridgeback::engine {

/// Climbs from the cheapest method to the first that keeps the accuracy promise. The user's alphas,
/// one a target, are all the same.
Fit fit_one_penalty(System system, const VectorXd& user_alphas);

}  // namespace ridgeback::engine
