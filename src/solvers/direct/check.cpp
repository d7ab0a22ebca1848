#include "solvers/direct/check.hpp"

#include <cmath>

#include "solvers/direct/factors/precision.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::ArrayXd;

/// A route treats all targets alike, so a few show its faults. They start at the least penalty,
/// where the system is at its worst.
Range probed_targets(const VectorXd& alphas) {
  constexpr Index most = 4;
  Index first = 0;
  alphas.minCoeff(&first);
  const Index size = std::min(most, alphas.size());
  return {std::min(first, alphas.size() - size), size};
}

/// G·z, from the lower triangle of G.
MatrixXd gram_times(const System& system, const MatrixXd& z) {
  const Backend& backend = system.backend();
  const Index order = z.rows();
  const Array there = backend.clone(z, system.gram.scalar);
  const Array image = backend.zeros(order, z.cols(), system.gram.scalar);
  // A panel is still in cache for its second product, and the zeros above it are skipped.
  const Index width = backend.device() == Device::cpu ? std::max<Index>(32768 / order, 32) : order;
  for (Index first = 0; first < order; first += width) {
    const Index left = order - first, size = std::min(width, left);
    const MatrixView panel = system.gram.block(first, first, left, size);
    backend.multiply(panel, there.middle_rows(first, size), image.middle_rows(first, left), true);
    backend.multiply(panel.transposed(), there.middle_rows(first, left),
                     image.middle_rows(first, size), true);
  }
  return backend.download(image) - system.gram_diagonal.asDiagonal() * z;
}

/// Xᵀ(y − Xθ) for some targets, from the rows.
MatrixXd gradient_on_rows(const System& system, const MatrixXd& theta, Range targets) {
  const Backend& backend = system.backend();
  const Rows& rows = system.rows;
  const Packing packing =
      system.wide() ? system.reflected(Part::terms, VectorXd::Ones(rows.terms)) : system.x_packing;
  const Array negated = backend.clone((-theta).eval());
  const Array sums = backend.zeros(rows.terms, targets.size);
  const Index block = std::clamp<Index>((Index{1} << 20) / rows.terms, 8, 512);
  Reader reader(rows);
  Scratch terms, residuals;
  Pass(backend, system.wide() ? system.order() : rows.rows, block, 1).run([&](Range some, int) {
    const MatrixView x = terms.get(backend, some.size, rows.terms, float64, rows.order);
    const MatrixView r = residuals.get(backend, some.size, targets.size);
    backend.transform(reader.read(Part::terms, some, {0, rows.terms}),
                      packing.transform(0, reader.root_weights(some)), x);
    system.read_targets(reader, some, targets, r);
    backend.multiply(x, negated, r, true);
    backend.multiply(x.transposed(), r, sums, true);
  });
  return backend.download(sums);
}

MatrixXd right_side(const System& system, Range targets) {
  const Backend& backend = system.backend();
  if (!system.right.empty())
    return backend.download(system.right.middle_cols(targets.first, targets.size));
  if (!system.wide())
    return gradient_on_rows(system, MatrixXd::Zero(system.order(), targets.size), targets);
  const Array right = backend.matrix(system.order(), targets.size);
  Reader reader(system.rows);
  system.read_targets(reader, {0, system.order()}, targets, right);
  return backend.download(right);
}

/// The penalty's part of the diagonal. A term that it would make infinite is held at 0.
ArrayXd penalties(const VectorXd& metric, double alpha) {
  return (metric.array() > 0).select(alpha / metric.array() / metric.array(), 0).min(1e300);
}

/// The backward error of one target's coefficients, given Xᵀ(y − Xθ) with a relative rounding of
/// `noise`, and the norm of y.
double backward_error(const System& system, const ArrayXd& gradient, const ArrayXd& theta,
                      double alpha, double y_norm, double noise) {
  const double root = std::sqrt(system.rows.total_weight);
  const ArrayXd penalty = penalties(system.term_metric, alpha);
  const ArrayXd diagonal = ((root * system.x.spread.array()).square() + penalty).sqrt();
  const double size = (diagonal * theta).matrix().stableNorm() + y_norm;
  // Along a dropped direction, X is as large as the input's rounding.
  const ArrayXd allowed =
      size * root *
      (30 * rank_threshold(system.rows.scalar) * system.x.magnitude + 30 * noise * system.x.spread);
  const ArrayXd excess = ((gradient - penalty * theta).abs() - allowed).max(0.0) / diagonal;
  const auto is_fitted = system.full_metric.array() > 0 && penalty < 1e300;
  const double error = is_fitted.select(excess, 0).maxCoeff<Eigen::PropagateNaN>();
  return error == 0 ? 0 : error < size ? error / size : 1;
}

double norm_of_target(const System& system, Index target) {
  return std::sqrt(system.rows.total_weight) * system.y.spread[target];
}

/// The same for the dual system. Its residual may lie along dependent rows, where G is 0 and no
/// coefficient sees it, so only its image under G counts.
double dual_error(const System& system, const VectorXd& residual, const VectorXd& z,
                  double y_norm) {
  const double trace = system.gram_diagonal.sum(), largest = system.gram_diagonal.maxCoeff();
  const double allowed = 30 * gram_noise(system.plan.gram) * trace * (y_norm + trace * z.norm());
  const double excess = gram_times(system, residual).norm() - allowed;
  return excess > 0 ? excess / (largest * (y_norm + largest * z.norm())) : 0;
}

}  // namespace

double measured_error(const System& system, const Estimate& estimate) {
  const Backend& backend = system.backend();
  const Range targets = probed_targets(estimate.alphas);
  const ArrayXd norms = system.gram_diagonal.cwiseMax(0.0).cwiseSqrt();
  MatrixXd right, z;
  VectorXd y_norms(targets.size);
  for (Index k = 0; k < targets.size; ++k) y_norms[k] = norm_of_target(system, targets.first + k);
  if (!system.right.empty() || system.wide() || is_small(system.rows) || system.order() >= 1000) {
    right = right_side(system, targets);
    z = backend.download(estimate.z.middle_cols(targets.first, targets.size));
  } else {
    // Many targets leave no right-hand side, and a pass for one would cost a good part of the fit.
    // So the route solves for a made-up target that has a part in every term.
    const ArrayXd parts = ArrayXd::LinSpaced(norms.size(), 1, double(norms.size())).square().sin();
    const VectorXd theta = (norms > 0).select(parts / norms, 0);
    right = gram_times(system, theta);
    y_norms[0] = std::sqrt(std::abs(theta.dot(right.col(0))));
    z = backend.download(estimate.solve(backend.clone(right), {targets.first, 1}));
  }
  const MatrixXd gradient = right - gram_times(system, z);
  MatrixXd residual(z.rows(), z.cols());
  double most = 0;
  for (Index k = 0; k < z.cols(); ++k) {
    const double alpha = estimate.alphas[targets.first + k];
    const ArrayXd penalty = penalties(system.metric, alpha);
    const ArrayXd diagonal = (norms.square() + penalty).sqrt();
    const auto is_fitted = system.metric.array() > 0 && penalty < 1e300 && diagonal > 0;
    residual.col(k) = is_fitted.select(gradient.col(k).array() - penalty * z.col(k).array(), 0);
    const double length = is_fitted.select(residual.col(k).array() / diagonal, 0).matrix().norm();
    if (length == 0) continue;
    const double error = length / (diagonal * z.col(k).array()).matrix().norm();
    most = std::max(most, std::isnan(error) ? 1 : error);
  }
  if (most * estimate.condition <= promise(system.rows.scalar).coefficients)
    return most * estimate.condition;
  const Array correction = estimate.solve(backend.clone(residual), {targets.first, z.cols()});
  double error = relative_size(backend.download(correction), z, norms);
  // That is blind where the route's solver is, and these are not.
  for (Index k = 0; k < z.cols(); ++k) {
    error =
        std::max(error, system.wide() ? dual_error(system, residual.col(k), z.col(k), y_norms[k])
                                      : backward_error(system, gradient.col(k), z.col(k),
                                                       estimate.alphas[targets.first + k],
                                                       y_norms[k], gram_noise(system.plan.gram)));
  }
  return error <= 1 ? error : 1;
}

double proven_error(const System& system, const Model& model, const VectorXd& alphas) {
  const Range targets = probed_targets(alphas);
  const MatrixXd theta =
      system.x.unit.asDiagonal() *
      model.coefficients.middle_cols(targets.first, targets.size).to_eigen() *
      system.y.unit.segment(targets.first, targets.size).cwiseInverse().asDiagonal();
  const bool has_sums = !system.wide() && !system.right.empty();
  const MatrixXd gradient = has_sums ? right_side(system, targets) - gram_times(system, theta)
                                     : gradient_on_rows(system, theta, targets);
  const double noise = gram_noise(has_sums ? system.plan.gram : float64);
  double error = 0;
  for (Index k = 0; k < targets.size; ++k) {
    const Index target = targets.first + k;
    error = std::max(error, backward_error(system, gradient.col(k), theta.col(k), alphas[target],
                                           norm_of_target(system, target), noise));
  }
  return error;
}

}  // namespace ridgeback::engine
