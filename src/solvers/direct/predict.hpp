#pragma once

#include "ridgeback/model.hpp"

namespace ridgeback::engine {

/// Model::predict on the scale of the terms: a formula's transform of the target is not undone.
Array sum_terms(const Model& model, const Design& x, const Execution& execution);

}  // namespace ridgeback::engine
