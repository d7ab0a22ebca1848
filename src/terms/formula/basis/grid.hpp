#pragma once

// Points along a column that follow its values without being any row's own. They are saved with a
// model, which is not to give away the rows that it was fitted to.

#include <vector>

#include "ridgeback/array.hpp"

namespace ridgeback::formula {

/// Rising points, with each but the ends rounded as coarsely as moves it by at most an eighth of
/// the way to its nearer neighbour.
[[nodiscard]] std::vector<double> rounded_points(const std::vector<double>& points);

/// At most `count` rising points over the range of the values, of which NaN is passed over. They
/// are evenly spaced on a scale halfway between rank and size, and are whole if all the values are.
[[nodiscard]] std::vector<double> grid_over(const Eigen::VectorXd& values, Index count);

}  // namespace ridgeback::formula
