#pragma once

#include "ridgeback/diagnosis.hpp"
#include "ridgeback/formula.hpp"

namespace ridgeback::report {

/// The effects, largest first, under a header. With `most`, a last row counts the rest.
[[nodiscard]] TextTable ranking(const std::vector<Effect>& effects, std::size_t most);

/// As the public one, in the order of the columns' importance if that is given.
[[nodiscard]] Page draw_effects(const Model& model, const std::string& title,
                                const std::vector<Importance>& importance);

}  // namespace ridgeback::report
