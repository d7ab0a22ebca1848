#pragma once

// A decomposition's terms without a penalty, the covariates, apart from those with one.

#include "solvers/direct/decomposition.hpp"

namespace ridgeback::stats {

/// The regression on the covariates, in the engine's units. With Q an orthonormal basis of their
/// span, Q = X·solver and overlaps = XᵀQ.
struct CovariateSpan {
  Eigen::MatrixXd solver, overlaps;
};
CovariateSpan covariate_span(const engine::Decomposition& decomposition);

}  // namespace ridgeback::stats
