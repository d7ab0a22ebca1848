#include "terms/formula/basis/grid.hpp"

#include <algorithm>
#include <cmath>

#include "data/outline.hpp"

namespace ridgeback::formula {

std::vector<double> rounded_points(const std::vector<double>& points) {
  std::vector<double> rounded = points;
  for (std::size_t k = 1; k + 1 < points.size(); ++k) {
    const double gap = std::min(points[k] - points[k - 1], points[k + 1] - points[k]);
    const double exponent = std::floor(std::log10(gap / 4)),
                 power = std::pow(10, std::abs(exponent));
    // Dividing by a whole power of ten gives the double that is nearest to the decimal.
    const double near = exponent < 0 ? std::round(points[k] * power) / power
                                     : std::round(points[k] / power) * power;
    if (std::abs(near - points[k]) < gap / 4) rounded[k] = near;
  }
  return rounded;
}

std::vector<double> grid_over(const Eigen::VectorXd& values, Index count) {
  std::vector<double> sorted;
  std::ranges::copy_if(values, std::back_inserter(sorted), [](double x) { return !std::isnan(x); });
  std::ranges::sort(sorted);
  if (sorted.empty()) return {};
  const double least = sorted.front(), most = sorted.back();
  if (least == most) return {least};
  const bool are_whole = std::ranges::all_of(sorted, [](double x) { return x == std::floor(x); });
  sorted = data::outline_of(sorted);
  const Index last = std::ssize(sorted) - 1;
  const auto place = [&](Index i) {
    return (double(i) / double(last) + (sorted[i] / 2 - least / 2) / (most / 2 - least / 2)) / 2;
  };
  std::vector<double> points;
  Index i = 0;
  for (Index k = 0; k < count; ++k) {
    const double wanted = double(k) / double(count - 1);
    while (i + 1 < last && place(i + 1) < wanted) ++i;
    const double share = std::min((wanted - place(i)) / (place(i + 1) - place(i)), 1.0);
    const double point = std::lerp(sorted[i], sorted[i + 1], share);
    if (points.empty() || point > points.back()) points.push_back(point);
  }
  points = rounded_points(points);
  if (are_whole) {
    for (double& point : points) point = std::round(point);
    points.erase(std::ranges::unique(points).begin(), points.end());
  }
  return points;
}

}  // namespace ridgeback::formula
