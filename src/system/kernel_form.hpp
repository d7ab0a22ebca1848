#pragma once

// A kernel problem is the dual form with its Gram matrix supplied.
//
// Its source has a term for each row of the user's data, k(·, xⱼ), so the kernel among any of the
// rows can be picked from their terms. With R the map that weights rows and removes the intercept,
// as for Y, the Gram matrix is R·K·Rᵀ and the terms' coefficients are Rᵀz.

#include "system/system.hpp"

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

/// Relative to y, given ‖z‖² for each target: an error E in the Gram matrix moves the fitted values
/// by at most ‖E·z‖.
double prediction_error(const System& system, const Eigen::ArrayXd& squares);

/// Empty if the solution z predicts to the promised accuracy.
std::string kernel_warning(const System& system, const MatrixView& z, double least_alpha);

/// Throws InvalidInput if a kernel matrix's lowest eigenvalue is too negative to be rounding.
void require_semidefinite(double lowest, double largest_size);

}  // namespace ridgeback::engine
