#pragma once

#include "ridgeback/formula.hpp"

namespace ridgeback::report {

/// The effects, largest first, under a header. With `most`, a last row counts the rest.
[[nodiscard]] TextTable ranking(const std::vector<Effect>& effects, std::size_t most);

}  // namespace ridgeback::report
