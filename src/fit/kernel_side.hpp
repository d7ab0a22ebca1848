#pragma once

// A kernel problem is the rows' side with its Gram matrix supplied.
//
// Its source has a term for each row of the user's data, k(·, xⱼ), so the kernel among any of the
// rows can be picked from their terms. With R the map that weights rows and removes the intercept,
// as for Y, the Gram matrix is R·K·Rᵀ and the terms' coefficients are Rᵀz.

#include "fit/decomposition.hpp"

namespace ridgeback::engine {

/// The p with (R·v)ᵢ = √wᵢ(vᵢ − pᵀv); see System::reflected.
VectorXd centre_shares(const System& system);

/// The lower triangle of R·K·Rᵀ. Throws InvalidInput if K is not symmetric.
Array kernel_gram(const System& system);

/// The matrix C with predictions C·z for other rows of the same source.
Array kernel_cross_gram(const System& train, const Rows& test);

/// Rᵀz in the engine's units, terms × targets; 0 for the rows that were not fitted.
Array dual_coefficients(const System& system, const MatrixView& z);

/// The size of the Gram matrix's error that comes from rounding K's entries.
double kernel_rounding(const System& system);

/// Whether α is so far above the kernel's noise that it may stand alone in a direction.
bool outweighs_noise(const System& system, double alpha);

/// Adds to z the directions beyond the rank, c/α each, where α outweighs the noise. Rows that
/// were not fitted may still see them.
void add_null_part(const Decomposition& decomposition, const VectorXd& alphas,
                   const linalg::Output& z);

/// Empty if the solution z predicts to the promised accuracy.
std::string kernel_warning(const System& system, const MatrixView& z, double least_alpha);

/// About the least of the user's alphas at which it does, and is still clear of the noise.
double least_sound_alpha(const Decomposition& decomposition);

/// Throws InvalidInput if a kernel matrix's lowest eigenvalue is too negative to be rounding.
void require_semidefinite(double lowest, double largest_size);

}  // namespace ridgeback::engine
