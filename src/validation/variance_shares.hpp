#pragma once

#include "ridgeback/path.hpp"
#include "solvers/direct/decomposition.hpp"

namespace ridgeback::engine {

/// With K the Gram matrix of the rows: yᵀ(I + K/α)⁻¹y for each target, and log det(I + K/α).
struct Likelihood {
  VectorXd misfits;
  double log_determinant = 0;
};

/// `trace` is K's, `unpenalised` counts the covariates' directions, and α is internal.
VarianceShares variance_shares(const System& system, double trace, Index unpenalised,
                               const std::function<Likelihood(double alpha)>& likelihood);
VarianceShares variance_shares(const Decomposition& decomposition);

}  // namespace ridgeback::engine
