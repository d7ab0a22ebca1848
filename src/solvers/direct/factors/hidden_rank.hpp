#pragma once

// A Gram matrix blurs the directions that lie under its rounding, and telling those apart takes
// further passes over the rows. A penalty well above that rounding hides them instead.

#include "solvers/direct/factors/cholesky.hpp"

namespace ridgeback::engine {

/// Whether penalties from α up can be validated on the Gram matrix alone, given its largest
/// eigenvalue. If so, this is the rank to state: the full one, or `Fit::unknown_rank`.
std::optional<Index> rank_under_penalty(const System& system, double largest, double alpha);

/// Whether the solution z would keep the promise even if the rank were to drop directions. Along
/// one, A is at most its rounding σ, and the coefficient is σ/α times the residual along it.
bool rank_is_moot(const System& system, const Cholesky& factor, const MatrixView& right,
                  const MatrixView& solution);
/// The same in the dual form, with target k at alphas[k].
bool rank_is_moot_on_rows(const System& system, const VectorXd& alphas, const MatrixView& solution);

}  // namespace ridgeback::engine
