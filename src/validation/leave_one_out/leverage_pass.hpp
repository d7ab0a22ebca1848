#pragma once

#include <map>

#include "validation/leave_one_out/leave_one_out.hpp"

namespace ridgeback::engine {

/// For each row that a pass left out, by its position, the penalties at which it did.
using Flags = std::map<Index, std::vector<Index>>;

struct Passed {
  ErrorSums sums;
  Flags flags;
};

/// Leave-one-out from the leverages, in one pass over some of the decomposition's rows. Those whose
/// 1 − h is under the plan's floor are left out: with `whole_rows`, at all penalties. On the rows'
/// side so are the `skipped` ones.
Passed leverage_pass(const Decomposition& decomposition, const data::RowSource& source,
                     const VectorXd& alphas, bool paired, const LeveragePlan& plan, bool whole_rows,
                     RowErrors* by_row, const std::vector<Index>& skipped = {});

}  // namespace ridgeback::engine
