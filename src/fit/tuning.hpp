#pragma once

#include "fit/decomposition.hpp"

namespace ridgeback::engine {

/// Chooses the penalty and fits the model at it.
Fit tune(const Decomposition& decomposition, const Tuning& tuning);

}  // namespace ridgeback::engine
