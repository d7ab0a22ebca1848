#pragma once

#include <map>
#include <vector>

#include "ridgeback/array.hpp"

namespace ridgeback::engine {

/// The positions at which each value stands.
inline std::map<double, std::vector<Index>> places_of(const Eigen::VectorXd& values) {
  std::map<double, std::vector<Index>> places;
  for (Index k = 0; k < values.size(); ++k) places[values[k]].push_back(k);
  return places;
}

}  // namespace ridgeback::engine
