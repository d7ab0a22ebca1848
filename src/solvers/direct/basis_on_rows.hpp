#pragma once

#include "solvers/direct/decomposition.hpp"

namespace ridgeback::engine {

/// Z, test rows × rank in double, with predictions Z·diag(e/(e + α))·c. In the primal form, X·B.
Array basis_on_rows(const Decomposition& train, const Rows& test);

}  // namespace ridgeback::engine
