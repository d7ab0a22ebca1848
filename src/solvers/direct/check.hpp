#pragma once

// Every direct route ends here, and its answer is measured against the normal equations. With
// N = XᵀX + diag(α/metric²) and D² its diagonal, the residual g = Xᵀy − Nθ has the backward error
// ‖g/D‖/‖Dθ‖. That is blind to the terms' units and owes nothing to the route: θ's relative error
// is at least about as large, and at most κ times larger.

#include "solvers/direct/solution.hpp"

namespace ridgeback::engine {

/// The relative error of an estimate, from the Gram matrix and at most one more solve. It reads no
/// terms. In the dual form it checks the dual system.
double measured_error(const System& system, const Estimate& estimate);

/// The least relative error that a finished model can have, given its residual on the rows. What
/// the rank's dropped directions leave there does not count. `alphas` are in the engine's units.
double proven_error(const System& system, const Model& model, const VectorXd& alphas);

}  // namespace ridgeback::engine
