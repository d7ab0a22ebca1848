#pragma once

#include "data/finite.hpp"
#include "data/row_source.hpp"

namespace ridgeback::job {

/// The first so many columns of the terms or the targets, in a few runs of rows from all over the
/// table. The rows are the same for both parts.
[[nodiscard]] Eigen::MatrixXd sampled_cells(const data::RowSource& cells, data::Part part,
                                            Index columns);

}  // namespace ridgeback::job
