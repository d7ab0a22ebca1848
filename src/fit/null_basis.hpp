#pragma once

#include "fit/system.hpp"

namespace ridgeback::engine {

/// An orthonormal basis of a factor's dependencies in the penalty's metric, on the columns' side.
MatrixXd null_basis(const System& system, const MatrixXd& dependencies);

}  // namespace ridgeback::engine
