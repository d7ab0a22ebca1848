#pragma once

#include "job/outcome.hpp"

namespace ridgeback::cli {

/// Fits by one pass of averaged stochastic gradients.
[[nodiscard]] Fit one_pass(const Data& data, const Options& options, int seed);

/// The same, and a pass without each fold finds the held-out error.
[[nodiscard]] job::Outcome fit_in_one_pass(const Data& data, const Options& options, int seed);

}  // namespace ridgeback::cli
