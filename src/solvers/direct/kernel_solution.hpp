#pragma once

// What the noise in a kernel matrix means for the solutions from its spectrum.

#include "solvers/direct/decomposition.hpp"
#include "system/kernel_form.hpp"

namespace ridgeback::engine {

/// Adds to z the directions beyond the rank, c/α each, where α outweighs the noise. Rows that
/// were not fitted may still see them.
void add_null_part(const Decomposition& decomposition, const VectorXd& alphas,
                   const linalg::Output& z);

/// About the least of the user's alphas that keeps the promised accuracy and is clear of the noise.
double least_sound_alpha(const Decomposition& decomposition);

}  // namespace ridgeback::engine
