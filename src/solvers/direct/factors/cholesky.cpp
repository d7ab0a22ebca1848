#include "solvers/direct/factors/cholesky.hpp"

#include <cmath>
#include <random>

namespace ridgeback::engine {
namespace {

/// The diagonal of AᵀA for an A that held nothing but the input's rounding.
Eigen::ArrayXd squared_rounding(const System& system) {
  const VectorXd magnitudes = system.wide()
                                  ? system.row_magnitudes(system.term_metric)
                                  : system.x.magnitude * std::sqrt(system.rows.total_weight);
  return (rank_threshold(system.rows.scalar) * magnitudes).cwiseAbs2();
}

/// Covers an estimate of an eigenvalue, or the even scales on which the dual form has its rank.
constexpr double safe_margin = 64;

/// target ← S·G·S for the diagonal matrix S of `scales`.
void scale_gram(const System& system, const MatrixView& scales, const linalg::Output& target) {
  system.backend().transform(
      system.gram, {.column_scale = doubles(scales), .row_scale = doubles(scales)}, target);
}

}  // namespace

double largest_eigenvalue(const Backend& backend, Index order, Scalar scalar,
                          const std::function<void(const MatrixView&)>& apply, int steps) {
  // Power iteration from a fixed start without structure.
  std::minstd_rand bits;  // NOLINT(bugprone-random-generator-seed)
  VectorXd vector(order);
  for (double& entry : vector) entry = std::sin(static_cast<double>(bits() % 65536));
  const Array there = backend.matrix(order, 1, scalar);
  for (int step = 0; step < steps; ++step) {
    vector.normalize();
    backend.copy(vector, there);
    apply(there);
    backend.copy(there, vector);
  }
  const double growth = vector.norm();
  return std::isfinite(growth) ? growth : std::numeric_limits<double>::infinity();
}

bool clear_of_rounding(const System& system, const VectorXd& lower_bounds) {
  return (system.metric.array() == 0 ||
          lower_bounds.array() > safe_margin * squared_rounding(system))
      .all();
}

bool has_full_rank(const System& system) {
  const Backend& backend = system.backend();
  const auto varies = system.metric.array() > 0;
  const Eigen::ArrayXd diagonal = system.gram_diagonal;
  if (!(!varies || diagonal > 0).all()) return false;
  const Array scaled = backend.matrix(system.order(), system.order(), system.plan.gram);
  scale_gram(system, backend.clone(VectorXd(varies.select(diagonal.rsqrt(), 0))), scaled);
  // The Frobenius norm bounds the largest eigenvalue. The constant is for long sums of like terms.
  const double own = gram_noise(system.plan.gram) *
                     (200 + std::sqrt(2 * column_sums(backend, scaled).col(1).sum()));
  const double margin = system.wide() ? safe_margin : 1.5;
  backend.copy(VectorXd(varies.select(1 - own - margin * squared_rounding(system) / diagonal, 1)),
               linalg::diagonal(scaled));
  return backend.cholesky(scaled);
}

Cholesky::Cholesky(const System& system, double alpha, bool in_place)
    : system_(system), alpha_(alpha) {
  const Backend& backend = system.backend();
  const Eigen::ArrayXd metric = system.metric;
  const Eigen::ArrayXd diagonal = system.gram_diagonal.array() + alpha / metric / metric;
  penalty_share_ = alpha > 0 ? (metric > 0)
                                   .select(alpha / metric / metric / diagonal, 0)
                                   .maxCoeff<Eigen::PropagateNaN>()
                             : 0;
  inverse_scales_ =
      backend.clone(VectorXd((metric > 0 && diagonal > 0).select(diagonal.rsqrt(), 0)));
  factor_ =
      in_place ? system.gram : backend.matrix(system.order(), system.order(), system.plan.gram);
  scale_gram(system, inverse_scales_, factor_);
  backend.copy(VectorXd::Ones(system.order()).eval(), linalg::diagonal(factor_));
  exists_ = (metric == 0 || diagonal > 0).all() && backend.cholesky(factor_);
}

double Cholesky::condition() const {
  if (!exists_) return std::numeric_limits<double>::infinity();
  if (largest_ < 0) {
    const Backend& backend = system_.backend();
    const Array half = backend.matrix(factor_.rows, 1, factor_.scalar);
    largest_ =
        largest_eigenvalue(backend, factor_.rows, factor_.scalar, [&](const MatrixView& vector) {
          backend.multiply(factor_.transposed(), vector, half, false);
          backend.multiply(factor_, half, vector, false);
        });
    smallest_ = 1 / largest_eigenvalue(
                        backend, factor_.rows, factor_.scalar,
                        [&](const MatrixView& vector) { backend.cholesky_solve(factor_, vector); });
  }
  return largest_ / smallest_;
}

bool Cholesky::can_be_refined() const {
  return condition() * gram_noise(system_.plan.gram) <= 1e-2;
}

bool Cholesky::proves_full_rank() const {
  // A direction that only the penalty holds would be so far below the rest that the estimate of the
  // smallest eigenvalue could not have missed it.
  return can_be_refined() && 64 * penalty_share_ <= smallest_ &&
         clear_of_rounding(system_, smallest_ * system_.gram_diagonal);
}

Array Cholesky::solve(const MatrixView& right) const {
  const Backend& backend = system_.backend();
  const Transform scaling{.row_scale = doubles(inverse_scales_)};
  const Array scaled = backend.matrix(right.rows, right.cols, factor_.scalar);
  backend.transform(right, scaling, scaled);
  backend.cholesky_solve(factor_, scaled);
  Array solution = scaled.scalar == float64 ? scaled : backend.matrix(right.rows, right.cols);
  backend.transform(scaled, scaling, solution);
  return solution;
}

}  // namespace ridgeback::engine
