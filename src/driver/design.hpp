#pragma once

#include "ridgeback/table_model.hpp"

namespace ridgeback::driver {

/// The model's terms, with their names, on rows of its features.
[[nodiscard]] Figures terms_of(const Model& model, const Design& x, const Execution& execution);

}  // namespace ridgeback::driver
