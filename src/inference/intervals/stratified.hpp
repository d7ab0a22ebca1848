#pragma once

#include "ridgeback/array.hpp"

namespace ridgeback::stats {

/// Up to `most` whole numbers below `total`, rising: all of them, or one drawn from each of that
/// many equal stretches. The draws are the same on every call.
Eigen::VectorXd stratified_places(double total, Index most);

}  // namespace ridgeback::stats
