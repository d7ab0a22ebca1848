#include <limits>
#include <vector>

#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/theory.hpp"
#include "theory/checks.hpp"

namespace ridgeback::theory {
namespace {

Problem from_eigensystem(const Eigen::VectorXd& eigenvalues, Eigen::MatrixXd directions,
                         const Eigen::VectorXd& theta, Index n, double sigma) {
  stats::check_theta(theta, directions.rows());
  Problem problem = from_spectrum(eigenvalues, directions.transpose() * theta, n, sigma);
  problem.theta_norm = theta.norm();
  problem.directions = std::move(directions);
  return problem;
}

}  // namespace

Problem from_spectrum(const Eigen::VectorXd& eigenvalues, const Eigen::VectorXd& components,
                      Index n, double sigma) {
  stats::check_sigma(sigma);
  stats::check_theta(components, eigenvalues.size());
  if (n < 1) throw InvalidInput("n is ", n, ", but it counts the rows; give 1 or more");
  std::vector<Index> positive;
  for (Index j = 0; j < eigenvalues.size(); ++j) {
    if (!(eigenvalues[j] >= 0) || std::isinf(eigenvalues[j])) {
      throw InvalidInput("eigenvalue ", j + 1, " is ", eigenvalues[j],
                         "; those of a covariance are finite and 0 or more");
    }
    if (eigenvalues[j] > 0) positive.push_back(j);
  }
  return {.n = n,
          .sigma = sigma,
          .eigenvalues = eigenvalues(positive),
          .components = components(positive),
          .theta_norm = components.norm()};
}

Problem from_path(const Path& path, const Eigen::VectorXd& theta, double sigma) {
  return from_eigensystem(path.eigenvalues(), path.directions(), theta, path.rows(), sigma);
}

Problem from_design(const MatrixView& design, const Eigen::VectorXd& theta, double sigma,
                    const Execution& execution) {
  stats::check_sigma(sigma);
  stats::check_theta(theta, design.cols);
  const Eigen::VectorXd no_target = Eigen::VectorXd::Zero(design.rows);
  return from_path(Path({design, no_target}, {.fit_intercept = false}, execution), theta, sigma);
}

Problem from_covariance(const MatrixView& covariance, const Eigen::VectorXd& theta, Index n,
                        double sigma, const Execution& execution) {
  Eigen::MatrixXd vectors = stats::checked_covariance(covariance);
  const Index d = vectors.rows();
  if (vectors.cols() == 1) return from_spectrum(vectors, theta, n, sigma);
  Eigen::VectorXd rising;
  const linalg::LapackThreads scope(d, linalg::thread_count(execution));
  if (!linalg::blas::syevd(vectors, rising)) {
    throw Error("LAPACK failed to decompose the covariance; give its spectrum instead");
  }
  const double epsilon = covariance.scalar == Scalar::float32
                             ? std::numeric_limits<float>::epsilon()
                             : std::numeric_limits<double>::epsilon();
  const double rounding = d * epsilon * rising[d - 1];
  if (rising[0] < -100 * rounding) {
    throw InvalidInput("the covariance has the eigenvalue ", rising[0],
                       "; give a positive semi-definite matrix");
  }
  const Index rank = (rising.array() > rounding).count();
  return from_eigensystem(rising.tail(rank).reverse(), vectors.rightCols(rank).rowwise().reverse(),
                          theta, n, sigma);
}

}  // namespace ridgeback::theory
