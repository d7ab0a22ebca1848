#pragma once

#include "ridgeback/fit.hpp"

namespace ridgeback {

struct LeastSquaresFit {
  Fit fit;
  /// Gives the singular values of the centred, weighted and perhaps standardised terms: `rank` of
  /// them, falling. They can cost more than the fit did, so until then it holds a Gram matrix.
  std::function<Eigen::VectorXd()> singular_values;
};

/// Least squares by a direct solve, which always finds the rank. Throws InvalidInput as `fit` does.
[[nodiscard]] LeastSquaresFit fit_least_squares(const Data& data, const Objective& objective = {},
                                                const Execution& execution = {});

}  // namespace ridgeback
