#pragma once

#include "system/system.hpp"

namespace ridgeback::engine {

/// Keeps a float Gram matrix only if it will do for every penalty. Returns the scaled condition
/// number, or infinity where the input is double and nothing hangs on it.
double settle_gram(System& system);

/// Each target's Σ wy² about its centre, in the engine's units.
VectorXd total_squares(const System& system);

/// The least ratio of part to whole, over the entries whose whole is positive.
double least_share(const VectorXd& part, const VectorXd& whole);

/// Whether an estimate of the relative error in validation errors calls for a remedy.
bool endangers_validation(const System& system, double error);

}  // namespace ridgeback::engine
