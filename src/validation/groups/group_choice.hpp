#pragma once

#include "validation/groups/grouped_system.hpp"

namespace ridgeback::engine {

/// Each target's penalties, as 1/(scales[k]·proportions[which[k]]) in the engine's units.
struct GroupChoice {
  std::vector<VectorXd> proportions;
  std::vector<Index> which;
  VectorXd scales;
  MatrixXd degrees_of_freedom;  ///< groups × targets
  /// misfit·det(I + Σ γ_g·K_g)^(1/m) for each target, which falls as its evidence rises.
  VectorXd scores;
  Index unsettled = 0;  ///< How many climbs were cut off.
};

/// Penalties that all targets share, or each target's own.
GroupChoice choose_groups(const GroupedSystem& problem, bool per_target,
                          const Execution& execution);

/// How many of these tasks, each with a few matrices of the order, may run side by side.
int workers_for(const GroupedSystem& problem, Index tasks);

/// For many targets: each takes the best of some proportions, at its own best scale. The first are
/// plain ridge's, and those that give the groups equal variance.
///
/// One eigensystem of Σ γ_g·K_g gives every target's evidence at every scale of γ. The next γ is a
/// step up the evidence of one target, drawn in proportion to what it stands to gain, so that the
/// candidates come to lie where the targets' own optima do.
GroupChoice choose_among_candidates(const GroupedSystem& problem, Index most_candidates);

}  // namespace ridgeback::engine
