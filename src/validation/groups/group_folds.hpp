#pragma once

#include "ridgeback/groups.hpp"
#include "system/rows.hpp"

namespace ridgeback::engine {

/// A penalty for each group, chosen on the options' folds. Each trial fixes the groups' shares of
/// the prior variance, and tunes one scale as ridge does. Shared penalties then climb; with
/// `per_target`, each target takes the best of a fixed set of trials.
GroupedFit fit_groups_on_folds(const Rows& rows, const Objective& objective, const Groups& groups,
                               const GroupOptions& options);

}  // namespace ridgeback::engine
