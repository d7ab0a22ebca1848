#pragma once

// An array or a vector can hold entries that are numerically dead, as embeddings do where a network
// has switched a unit off. Such an entry is far below the rounding of its neighbours, so nothing
// keeps it intact on the way to new rows, and a coefficient that fits it would blow up there.

#include "system/columns.hpp"

namespace ridgeback::engine {

/// The positions of the deviations that are under `share` of the typical one among their
/// neighbours, and under `share` itself. Only neighbours that are alike in size make a vector: a
/// rate among sums of money has units of its own. A deviation of 0 is no one's neighbour.
std::vector<Index> dead_entries(const VectorXd& deviations, double share);

/// The same among the first `count` terms, where indicators are no one's neighbours either. With
/// `stride` powers of each feature, the first power decides for them all.
std::vector<Index> dead_terms(const Columns& x, double share, Index count, Index stride = 1);

/// A trip through half precision, or another machine's rounding, wipes out an entry of this share.
constexpr double faint_share = 1e-6;
/// No unit of measure is this small beside the others of an array.
constexpr double vanished_share = 1e-20;

}  // namespace ridgeback::engine
