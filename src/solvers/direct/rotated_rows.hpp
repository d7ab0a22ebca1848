#pragma once

#include "solvers/direct/refine.hpp"

namespace ridgeback::engine {

/// The same rows with terms (X − centre)/unit · basis, to 32 digits. `packing` gives the centre and
/// the units. Terms that take little room are computed once, and others on each pass.
Rows rotated_rows(const Rows& rows, const Packing& packing, const OwnedPair& basis);

}  // namespace ridgeback::engine
