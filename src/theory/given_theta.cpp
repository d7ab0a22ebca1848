// The excess risk of coefficients that the caller brings.

#include <algorithm>

#include "linalg/products.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/theory.hpp"
#include "theory/checks.hpp"

namespace ridgeback::theory {
namespace {

/// θ − θ* for each column θ.
Eigen::MatrixXd mistakes(const MatrixView& thetas, const Eigen::VectorXd& theta_star, Index d) {
  stats::check_theta(theta_star, d);
  if (thetas.rows != d) {
    throw InvalidInput("each estimate has ", thetas.rows, " entries, but there are ", d,
                       " features; give one entry for each");
  }
  const Eigen::MatrixXd estimates = thetas.to_eigen();
  stats::check_entries(estimates, "the estimate");
  return estimates.colwise() - theta_star;
}

}  // namespace

Eigen::VectorXd fixed_design_excess(const MatrixView& design, const MatrixView& thetas,
                                    const Eigen::VectorXd& theta_star) {
  if (design.empty()) throw InvalidInput("the design is empty; give at least one row and column");
  const Eigen::MatrixXd mistake = mistakes(thetas, theta_star, design.cols);
  constexpr Index block = 512;
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(thetas.cols);
  for (Index row = 0; row < design.rows; row += block) {
    const Eigen::MatrixXd rows =
        design.middle_rows(row, std::min(block, design.rows - row)).to_eigen();
    stats::check_entries(rows, "the design", row);
    sums += linalg::product(rows, mistake).colwise().squaredNorm();
  }
  return sums / design.rows;
}

Eigen::VectorXd random_design_excess(const MatrixView& covariance, const MatrixView& thetas,
                                     const Eigen::VectorXd& theta_star) {
  const Eigen::MatrixXd mistake = mistakes(thetas, theta_star, covariance.rows);
  return stats::covariance_times(covariance, mistake).cwiseProduct(mistake).colwise().sum();
}

}  // namespace ridgeback::theory
