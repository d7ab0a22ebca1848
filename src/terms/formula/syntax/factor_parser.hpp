#pragma once

#include "terms/formula/syntax/formula.hpp"

namespace ridgeback::formula {

/// Parses a variable, or C(), relevel(), poly() or s() around variables. Throws Fault.
[[nodiscard]] Factor parse_factor(Scanner& scanner, Arithmetic& arithmetic);

}  // namespace ridgeback::formula
