#include "data/outline.hpp"

#include <algorithm>

namespace ridgeback::data {

std::vector<double> outline_of(const std::vector<double>& sorted) {
  const std::size_t last = sorted.size() - 1, steps = last / rows_a_point;
  std::vector<double> points{sorted.front()};
  for (std::size_t k = 1; k < steps; ++k) {
    const std::size_t first = k * last / steps - rows_a_point / 2, end = first + rows_a_point;
    double mean = 0;
    for (std::size_t i = first; i < end; ++i) mean += sorted[i] / double(rows_a_point);
    // Rounding must not move a run of equal values.
    points.push_back(std::clamp(mean, sorted[first], sorted[end - 1]));
  }
  points.push_back(sorted.back());
  return points;
}

}  // namespace ridgeback::data
