#pragma once

#include "ridgeback/path.hpp"

/// Least squares under ‖θ‖₂ ≤ max_norm, for each target. The norm leaves out the intercept, and is
/// that of the standardised coefficients if the objective standardises. With penalty factors its
/// square is Σ pⱼθⱼ².
namespace ridgeback {

/// The λ at which ridge gives that solution, one a target: 0 if least squares lies in the ball.
/// Each trial costs O(rank). Throws InvalidInput unless max_norm is above 0.
[[nodiscard]] Penalties equivalent_penalties(const Path& path, double max_norm);

/// The model's lambdas are the equivalent ones. Throws InvalidInput as `fit` does, and for data
/// that is too large to factor.
[[nodiscard]] Fit fit_constrained(const Data& data, double max_norm,
                                  const Objective& objective = {}, const Execution& execution = {});

}  // namespace ridgeback
