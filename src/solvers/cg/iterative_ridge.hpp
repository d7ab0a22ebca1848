#pragma once

#include "solvers/progress.hpp"
#include "solvers/scaled_design.hpp"

namespace ridgeback::engine {

/// Ridge by conjugate gradients, with target k at lambdas[k]. With `to_promise` they run until the
/// coefficients have the promised accuracy, and not to the iteration's tolerance. With
/// `has_fallback` they give up once they are too slow to end within the allowed steps.
Fit ridge_by_gradients(const ScaledDesign& design, const VectorXd& lambdas,
                       const Iteration& iteration, bool to_promise, bool has_fallback = false);

/// One target's coefficients u at every penalty, terms × penalties, from a single Krylov run.
RowMatrix ridge_grid(const ScaledDesign& design, Index target, const VectorXd& lambdas,
                     const Iteration& iteration, Shortfalls& shortfalls);

inline Shortfalls gradient_shortfalls() { return {"conjugate gradients", "relative residual"}; }

}  // namespace ridgeback::engine
