#pragma once

// What R, mgcv, lme4 and statsmodels have and we lack, with the nearest thing that works.

#include "terms/formula/syntax/scanner.hpp"

namespace ridgeback::formula {

/// "log" for np.log.
[[nodiscard]] std::string_view without_module(std::string_view name);

/// These throw Fault.
[[noreturn]] void refuse_function(const std::string& name, std::size_t place);
/// For what comes next. `what` and `hint` serve unless that is syntax which others have.
[[noreturn]] void refuse_sign(Scanner& scanner, const std::string& what, const std::string& hint);
/// Takes a closing bracket, or refuses what stands in its place.
void expect_bracket(Scanner& scanner, const std::string& hint);

}  // namespace ridgeback::formula
