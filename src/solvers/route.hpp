#pragma once

// When to iterate and not to factor. Costs are in operations at the speed of a matrix product.

#include "system/rows.hpp"

namespace ridgeback::engine {

/// Whether the smaller Gram matrix and its factors fit in memory.
bool can_factor(const Rows& rows);

/// How many steps of conjugate gradients cost what a direct solve does; 0 if that is too few for
/// them to have a fair chance.
double affordable_steps(const Rows& rows);

/// Whether exact leave-one-out is out of reach, so that folds have to stand in for it. The default
/// is about a minute's work.
bool tunes_by_gradients(const Rows& rows, double bearable = 5e12);

/// Whether leave-one-out is best done with so many of the sparse terms eliminated.
bool absorbing_pays(const Rows& rows, Index levels);

/// Whether coordinate descent should run on the terms' covariances, for one penalty or for a path.
bool descends_on_summary(const Rows& rows, bool is_path);

}  // namespace ridgeback::engine
