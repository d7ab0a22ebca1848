#pragma once

#include "system/system.hpp"

namespace ridgeback::engine {

/// basisᵀ·right in the given scalar type, for a system with too many targets to have kept `right`.
/// An empty basis is the identity, and needs double.
Array project_targets(const System& system, const MatrixView& basis, Scalar scalar);

/// The system's right-hand sides in double, however many targets there are.
Array right_sides(const System& system);

}  // namespace ridgeback::engine
