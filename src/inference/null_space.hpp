#pragma once

#include "ridgeback/inference.hpp"
#include "solvers/direct/decomposition.hpp"

namespace ridgeback::stats {

using namespace engine;

/// An Uncertainty with only the centre and the fields that describe what the data leave free.
Uncertainty null_space(const Decomposition& decomposition);

/// For each row of centred terms, the norm of its part that the data say nothing about, in the
/// penalty's units; 0 where that is rounding, and infinite where no prior bounds it either.
VectorXd free_norms(const Uncertainty& uncertainty, const MatrixXd& centred);

/// The same for each contrast: 0 if and only if it is identified.
VectorXd free_norms(const Uncertainty& uncertainty, const std::vector<Contrast>& contrasts);

}  // namespace ridgeback::stats
