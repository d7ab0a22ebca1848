#pragma once

// The automatic choice of a target's transform and of terms.

#include <map>

#include "table/schema.hpp"
#include "terms/formula/response.hpp"

namespace ridgeback::formula {

struct Discovery {
  std::string formula;
  bool is_empty = true;                  ///< It has no terms.
  std::map<std::string, double> alphas;  ///< By Part::penalty.
  Eigen::VectorXd predictions;           ///< For the new cells, in the target's units.
};

/// Searches on `rows` alone, for at most `most_width` columns of a design.
[[nodiscard]] Discovery discover(const table::Schema& schema, const table::Column& target,
                                 const Sample& rows, const MatrixView& new_cells, Index most_width,
                                 const Execution& execution);

}  // namespace ridgeback::formula
