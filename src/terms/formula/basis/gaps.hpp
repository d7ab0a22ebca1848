#pragma once

// Which columns get an is.na() that the formula did not write.

#include "terms/formula/basis/layout.hpp"

namespace ridgeback::formula {

/// Those whose gaps in training leave one of the parts without a value, unless the formula already
/// tells those rows apart or has `- is.na()`. Throws Fault.
[[nodiscard]] std::vector<Index> columns_to_indicate(const Formula& formula,
                                                     const std::vector<Part>& parts,
                                                     const MarginMaker& maker);

}  // namespace ridgeback::formula
