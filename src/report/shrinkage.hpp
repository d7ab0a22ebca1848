#pragma once

#include "ridgeback/chart.hpp"

namespace ridgeback::report {

inline constexpr Eigen::Index shrinkage_lines = 10;

/// The share kept of that many directions, spread over the falling `eigenvalues`, against λ.
Chart shrinkage_chart(const Eigen::VectorXd& eigenvalues, const Eigen::VectorXd& lambdas);

}  // namespace ridgeback::report
