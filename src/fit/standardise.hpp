#pragma once

#include "fit/columns.hpp"
#include "fit/planner.hpp"

namespace ridgeback::engine {

/// The sⱼ, in the user's units, with which the objective penalises sⱼθⱼ; penalty factors aside.
inline VectorXd standardising_scales(const Columns& x, const Objective& objective, Scalar input,
                                     std::optional<Index> first_unscaled) {
  VectorXd scales = VectorXd::Ones(x.unit.size());
  if (!objective.standardize) return scales;
  // A constant term, which matters only without an intercept, is scaled by its size.
  const auto varies = x.deviation.array() > rank_threshold(input) * x.magnitude.array();
  const VectorXd sizes = varies.select(x.deviation, x.magnitude);
  const Index scaled = first_unscaled.value_or(scales.size());
  scales.head(scaled) = sizes.cwiseProduct(x.unit).head(scaled);
  return scales;
}

}  // namespace ridgeback::engine
