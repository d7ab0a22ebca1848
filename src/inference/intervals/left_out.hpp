#pragma once

#include "inference/regression.hpp"

namespace ridgeback::stats {

/// Leave-one-out by observation, where the engine's is by row. In the user's units.
struct LeftOut {
  VectorXd weights;    ///< Of one observation of each row.
  MatrixXd errors;     ///< rows × targets
  MatrixXd leverages;  ///< rows × targets
};

/// For the given rows of the system, which have positive weights.
LeftOut leave_out_observations(const Regression& regression, const std::vector<Index>& rows);

}  // namespace ridgeback::stats
