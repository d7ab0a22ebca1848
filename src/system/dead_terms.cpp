#include "system/dead_terms.hpp"

#include <algorithm>
#include <cmath>

namespace ridgeback::engine {
namespace {

/// The neighbours that judge a term, and the fewest that may judge one that has vanished.
constexpr Index neighbours = 16, fewest_neighbours = 4;
/// The largest ratio of the quartiles of a vector's deviations.
constexpr double alike = 4;

/// Only for values of 0 and 1 is the mean the mean square.
bool is_indicator(const Columns& x, Index j) {
  const double square = std::pow(x.magnitude[j], 2);
  const double mean = std::sqrt(std::max(square - std::pow(x.deviation[j], 2), 0.0));
  return std::abs(square * x.unit[j] - mean) <= 1e-6 * mean;
}

/// The deviation under which an entry is dead beside these, which rise and whose typical one is at
/// `place`. It is 0 unless the live ones are alike.
double limit_among(const std::vector<double>& sizes, Index place, double share) {
  const double limit = share * std::min(sizes[place], 1.0);
  const auto live = std::ranges::lower_bound(sizes, limit);
  const Index quarter = (sizes.end() - live) / 4;
  return sizes.end()[-1 - quarter] <= alike * live[quarter] ? limit : 0;
}

}  // namespace

std::vector<Index> dead_entries(const VectorXd& deviations, double share) {
  const auto size = [&](Index j) { return deviations[j]; };
  std::vector<Index> entries, dead;
  for (Index j = 0; j < deviations.size(); ++j) {
    if (deviations[j] > 0) entries.push_back(j);
  }
  const Index window = std::min(neighbours + 1, std::ssize(entries));
  if (window <= fewest_neighbours) return {};
  if (window <= neighbours) share = std::min(share, vanished_share);
  if (!(deviations.array() > 0 && deviations.array() < share).any()) return {};
  // A run of dead entries has no live neighbours, and is judged against the whole.
  std::vector<double> around(entries.size());
  std::ranges::transform(entries, around.begin(), size);
  std::ranges::sort(around);
  const double in_whole =
      limit_among(around, std::ssize(around) - window + window / 2, vanished_share);
  around.resize(window);
  for (Index k = 0; k < std::ssize(entries); ++k) {
    if (size(entries[k]) >= share) continue;
    const auto first =
        entries.begin() + std::clamp<Index>(k - window / 2, 0, std::ssize(entries) - window);
    std::transform(first, first + window, around.begin(), size);
    std::ranges::sort(around);
    if (size(entries[k]) < std::max(in_whole, limit_among(around, window / 2, share)))
      dead.push_back(entries[k]);
  }
  return dead;
}

std::vector<Index> dead_terms(const Columns& x, double share, Index count, Index stride) {
  const auto sizes = (x.deviation.array() * x.unit.array()).head(count);
  if (!(sizes > 0 && sizes < share).any()) return {};
  VectorXd deviations(count / stride);
  for (Index k = 0; k < deviations.size(); ++k) {
    // The mean of a sparse constant is rounded, which leaves it a trace of a deviation.
    const Index j = k * stride;
    const bool is_constant = x.deviation[j] <= 1e-15 * x.magnitude[j];
    deviations[k] = is_constant || is_indicator(x, j) ? 0 : sizes[j];
  }
  std::vector<Index> dead;
  for (const Index k : dead_entries(deviations, share)) {
    for (Index power = 0; power < stride; ++power) dead.push_back(k * stride + power);
  }
  return dead;
}

}  // namespace ridgeback::engine
