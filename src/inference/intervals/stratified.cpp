#include "inference/intervals/stratified.hpp"

#include <cmath>

#include "theory/random.hpp"

namespace ridgeback::stats {

Eigen::VectorXd stratified_places(double total, Index most) {
  Eigen::VectorXd places(static_cast<Index>(std::min(total, double(most))));
  Random(0, Purpose::sample, 0).fill_uniform(span_of(places));
  const auto start = [&](Index k) { return std::floor(total * double(k) / double(places.size())); };
  for (Index k = 0; k < places.size(); ++k)
    places[k] = start(k) + std::floor(places[k] * (start(k + 1) - start(k)));
  return places;
}

}  // namespace ridgeback::stats
