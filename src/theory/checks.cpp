#include "theory/checks.hpp"

#include <cmath>

#include "linalg/products.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::stats {

/// Fourth powers, which a standard error of squares needs, then stay within a double.
constexpr double largest = 1e60;

void check_sigma(double sigma) {
  if (sigma >= 0 && sigma <= largest) return;
  throw InvalidInput("sigma is ", sigma, ", but it is the noise's standard deviation; give a value",
                     " from 0 to ", largest);
}

void check_entries(const Eigen::Ref<const Eigen::MatrixXd>& values, const char* name,
                   Index first_row) {
  for (Index j = 0; j < values.cols(); ++j) {
    for (Index i = 0; i < values.rows(); ++i) {
      if (std::abs(values(i, j)) <= largest) continue;
      throw InvalidInput(name, " has ", values(i, j), " in row ", first_row + i + 1, ", column ",
                         j + 1, "; give finite numbers, no larger than ", largest);
    }
  }
}

void check_theta(const Eigen::VectorXd& theta, Index columns) {
  if (theta.size() != columns) {
    throw InvalidInput("theta has ", theta.size(), " entries, but there are ", columns,
                       " features; give one entry for each");
  }
  check_entries(theta, "theta");
}

Eigen::MatrixXd checked_covariance(const MatrixView& covariance) {
  if (covariance.empty() || (covariance.cols != 1 && covariance.cols != covariance.rows)) {
    throw InvalidInput("the covariance is ", covariance.rows, " × ", covariance.cols,
                       "; give a square matrix, or its diagonal");
  }
  Eigen::MatrixXd matrix = covariance.to_eigen();
  check_entries(matrix, "the covariance");
  const double least = matrix.cols() == 1 ? matrix.minCoeff() : matrix.diagonal().minCoeff();
  if (least < 0) {
    throw InvalidInput("the covariance has ", least,
                       " on its diagonal; variances must be 0 or more");
  }
  if (matrix.cols() > 1 && !matrix.isApprox(matrix.transpose(), 1e-6)) {
    throw InvalidInput("the covariance is not symmetric; give Σ = E φφᵀ, not the design");
  }
  return matrix;
}

Eigen::MatrixXd covariance_times(const MatrixView& covariance, const Eigen::MatrixXd& right) {
  const Eigen::MatrixXd matrix = checked_covariance(covariance);
  if (matrix.cols() == 1) return matrix.asDiagonal() * right;
  return linalg::product(matrix, right);
}

}  // namespace ridgeback::stats
