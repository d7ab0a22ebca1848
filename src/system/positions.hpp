#pragma once

#include <map>
#include <vector>

#include "ridgeback/array.hpp"

namespace ridgeback::engine {

/// The positions at which each value stands.
inline std::map<double, std::vector<Index>> positions_of(const Eigen::VectorXd& values) {
  std::map<double, std::vector<Index>> positions;
  for (Index k = 0; k < values.size(); ++k) positions[values[k]].push_back(k);
  return positions;
}

}  // namespace ridgeback::engine
