#pragma once

// The three ways in which coordinate descent follows the squared error. All borrow their operands.

#include "solvers/descent/descent.hpp"
#include "solvers/scaled_design.hpp"

namespace ridgeback::engine {

/// Keeps every correlation, given both triangles of AᵀA, with Aᵀb and ‖b‖².
std::unique_ptr<Loss> gram_loss(const MatrixView& gram, VectorXd right, double squared_target);

/// Keeps the residual, given A by columns.
std::unique_ptr<Loss> dense_loss(const MatrixView& columns, const VectorXd& target);

/// The same for some terms of a sparse design.
std::unique_ptr<Loss> sparse_loss(const ScaledDesign& design, const std::vector<Index>& terms,
                                  const VectorXd& target);

}  // namespace ridgeback::engine
