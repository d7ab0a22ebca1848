#pragma once

#include <cmath>

#include "ridgeback/array.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::stats {

inline void check_penalty(double lambda) {
  if (!(lambda >= 0)) throw InvalidInput("lambda is ", lambda, "; a penalty must be 0 or more");
}

/// How a penalty splits each direction. Both are right to the last digit from λ = 0 to infinity.
struct Shares {
  Eigen::ArrayXd kept;  ///< μ/(μ+λ)
  Eigen::ArrayXd lost;  ///< λ/(μ+λ)

  Shares(const Eigen::VectorXd& eigenvalues, double lambda)
      : kept(eigenvalues.array() / (eigenvalues.array() + lambda)),
        lost(1 / (1 + eigenvalues.array() / std::abs(lambda))) {
    check_penalty(lambda);
  }
};

/// `count` values from `low` to `high`, both exact, evenly spaced in their logarithm.
inline Eigen::VectorXd log_spaced(double low, double high, Index count) {
  Eigen::VectorXd values =
      Eigen::ArrayXd::LinSpaced(count, std::log(low), std::log(high)).exp().matrix();
  values[count - 1] = high;
  values[0] = low;
  return values;
}

/// One value, for a function that takes an array.
inline Eigen::VectorXd only(double value) { return Eigen::VectorXd::Constant(1, value); }

}  // namespace ridgeback::stats
