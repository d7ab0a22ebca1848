#pragma once

#include "system/dead_terms.hpp"
#include "system/planner.hpp"

namespace ridgeback::engine {

/// The objective's terms that are dead by the given share. A feature map has judged its inputs.
inline std::vector<Index> dead_terms(const Columns& x, const Objective& objective, double share,
                                     std::optional<Index> first_unscaled) {
  if (objective.map) return {};
  return dead_terms(x, share, first_unscaled.value_or(x.unit.size()), objective.degree);
}

/// The sⱼ, in the user's units, with which the objective penalises sⱼθⱼ; penalty factors aside.
/// A dead term has 0, and is left out like a constant one.
inline VectorXd standardising_scales(const Columns& x, const Objective& objective, Scalar input,
                                     std::optional<Index> first_unscaled) {
  VectorXd scales = VectorXd::Ones(x.unit.size());
  if (objective.standardize) {
    // A constant term, which matters only without an intercept, is scaled by its size.
    const auto varies = x.deviation.array() > rank_threshold(input) * x.magnitude.array();
    const VectorXd sizes = varies.select(x.deviation, x.magnitude);
    const Index scaled = first_unscaled.value_or(scales.size());
    scales.head(scaled) = sizes.cwiseProduct(x.unit).head(scaled);
  }
  // Unscaled, a faint term in double is held down by any but a tiny penalty, which the user may
  // want and the search avoids.
  const double share = objective.standardize || input == float32 ? faint_share : vanished_share;
  for (const Index j : dead_terms(x, objective, share, first_unscaled)) {
    // Without an intercept, a term that hardly varies may stand in for one.
    if (x.spread[j] * x.unit[j] < share) scales[j] = 0;
  }
  return scales;
}

}  // namespace ridgeback::engine
