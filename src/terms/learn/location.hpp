#pragma once

// What feature maps and kernels learn from X.

#include "system/rows.hpp"
#include "terms/maps/basis.hpp"

namespace ridgeback::features {

/// X and its weights, checked, on the device that holds them. y is not looked at.
engine::Rows feature_rows(const Data& data);

/// Weighted, in X's units. A column that is constant within rounding has a deviation of 0.
struct Location {
  VectorXd means, deviations;
  std::vector<Index> dead;  ///< Rising. These have a deviation of 0 too.

  explicit Location(const engine::Rows& rows);
  /// What brings each column to unit deviation; 0 for a constant one.
  [[nodiscard]] VectorXd inverse_deviations() const;
};

std::vector<Index> all_columns(Index count);

/// Throws InvalidInput unless it is finite and not negative.
double checked_gamma(double gamma);

}  // namespace ridgeback::features
