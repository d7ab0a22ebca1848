#pragma once

#include <string>
#include <vector>

#include "ridgeback/model.hpp"

namespace ridgeback::cli {

/// One a coefficient: "area", "area^2". A model without names has "x1", "x2" and so on.
[[nodiscard]] std::vector<std::string> term_names(const Model& model);

/// One a target. A model without names has "y", or "y1", "y2" and so on.
[[nodiscard]] std::vector<std::string> target_names(const Model& model);

}  // namespace ridgeback::cli
