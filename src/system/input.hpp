#pragma once

#include "system/rows.hpp"

namespace ridgeback::engine {

/// Checks the shapes and devices of the caller's data, and makes its rows.
Rows checked_rows(const Data& data, const Objective& objective, const Execution& execution);

/// Throws InvalidInput if an array on a card is to be used by the processor.
void require_reachable(const char* name, const MatrixView& array, const Execution& execution);

/// Throws InvalidInput unless there are none, or one for each term that is finite and not negative.
void check_penalty_factors(const VectorXd& factors, double terms);

}  // namespace ridgeback::engine
