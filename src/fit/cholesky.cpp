#include "fit/cholesky.hpp"

#include <cmath>
#include <random>

namespace ridgeback::engine {

double largest_eigenvalue(const Backend& backend, Index order, Scalar scalar,
                          const std::function<void(const MatrixView&)>& apply) {
  // Power iteration from a fixed start without structure. Three steps are within a small factor.
  std::minstd_rand bits;  // NOLINT(bugprone-random-generator-seed)
  VectorXd vector(order);
  for (double& entry : vector) entry = std::sin(static_cast<double>(bits() % 65536));
  const Array there = backend.matrix(order, 1, scalar);
  for (int step = 0; step < 3; ++step) {
    vector.normalize();
    backend.copy(vector, there);
    apply(there);
    backend.copy(there, vector);
  }
  const double growth = vector.norm();
  return std::isfinite(growth) ? growth : std::numeric_limits<double>::infinity();
}

bool clear_of_rounding(const System& system, const VectorXd& lower_bounds) {
  constexpr double margin = 8;
  const Eigen::ArrayXd noise = margin * rank_threshold(system.rows.scalar) * system.x.magnitude;
  if (!system.wide()) {
    return (system.metric.array() == 0 ||
            lower_bounds.array() > noise.square() * system.rows.total_weight)
        .all();
  }
  const double row_noise = (noise * system.term_metric.array()).square().sum();
  if (!system.rows.weighted) return lower_bounds.minCoeff() > row_noise;
  const VectorXd roots = system.backend().download(system.root_weights).topRows(system.order());
  return (lower_bounds.array() > row_noise * roots.array().square()).all();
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
  backend.transform(
      system.gram,
      {.column_scale = doubles(inverse_scales_), .row_scale = doubles(inverse_scales_)}, factor_);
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
