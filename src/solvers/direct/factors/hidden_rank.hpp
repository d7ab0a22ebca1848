#pragma once

// A Gram matrix blurs the directions that lie under its rounding, and telling those apart takes
// further passes over the rows. A penalty well above that rounding hides them instead.

#include "solvers/direct/factors/cholesky.hpp"

namespace ridgeback::engine {

/// Whether penalties from α up can be validated on the Gram matrix alone, given its largest
/// eigenvalue. If so, this is the rank to state: the full one, or `Fit::unknown_rank`.
std::optional<Index> rank_under_penalty(const System& system, double largest, double alpha);

/// The least such α, with a margin. It is 0 if that would also hide what an ordinary term adds, as
/// it does beside terms that are far larger.
double least_hiding_alpha(const System& system, double largest);

/// Whether the solution z would keep the promise even if the rank were to drop directions. Along
/// one, A is at most its rounding σ, and the coefficient is σ/α times the residual along it.
bool rank_is_moot(const System& system, const Cholesky& factor, const MatrixView& right,
                  const MatrixView& solution);
/// The same in the primal form, with target k at alphas[k]. `weak_squares` is the residual sum of
/// squares times the number of directions that the penalty alone may be holding.
bool rank_is_moot_on_terms(const System& system, const VectorXd& alphas, const MatrixXd& z,
                           const Eigen::ArrayXd& weak_squares);
/// The same in the dual form.
bool rank_is_moot_on_rows(const System& system, const VectorXd& alphas, const MatrixView& solution);

}  // namespace ridgeback::engine
