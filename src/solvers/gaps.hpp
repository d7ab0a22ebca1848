#pragma once

#include "ridgeback/fit.hpp"

namespace ridgeback::engine {

/// Whether there are several targets in the host's memory, and some value among them is NaN.
bool has_gaps(const Data& data);

/// Fits each target on the rows that have it. Targets with the same gaps are fitted together.
Fit fit_with_gaps(const Data& data, const Options& options);

}  // namespace ridgeback::engine
