#pragma once

#include "system/system.hpp"

namespace ridgeback::engine {

/// [A Z]ᵀZ for Z = A·recipe, from the rows, so that what cancels in Z does so before it is squared.
/// In the dual form, `terms` may give the terms other scales.
MatrixXd residual_products(const System& system, const MatrixXd& recipe,
                           const Packing* terms = nullptr);

}  // namespace ridgeback::engine
