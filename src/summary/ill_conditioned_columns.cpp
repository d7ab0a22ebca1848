#include "summary/ill_conditioned_columns.hpp"

#include <numeric>

#include "linalg/blas.hpp"
#include "linalg/threads.hpp"
#include "solvers/direct/factors/cholesky.hpp"

namespace ridgeback::engine {
namespace {

namespace blas = linalg::blas;

/// The pivoted Cholesky factor of the terms that vary, each scaled to norm 1.
struct Pivoted {
  explicit Pivoted(const Scatter& scatter) : norms(scatter.diagonal().cwiseSqrt()) {
    std::vector<Index> varying;
    for (Index j = 0; j < scatter.terms(); ++j) {
      if (norms[j] > 0) varying.push_back(j);
    }
    const VectorXd inverse = norms(varying).cwiseInverse();
    lower.resize(inverse.size(), inverse.size());
    for (Index j = 0; j < lower.cols(); ++j) {
      for (Index i = j; i < lower.rows(); ++i)
        lower(i, j) = scatter.products.high(varying[i], varying[j]) * inverse[i] * inverse[j];
    }
    if (varying.empty()) return;
    largest = largest_eigenvalue(host, lower.rows(), float64, [&](const MatrixView& vector) {
      Eigen::Map<VectorXd> values(doubles(vector), vector.rows);
      values = (lower.selfadjointView<Eigen::Lower>() * values).eval();
    });
    resolved = blas::pstrf(lower, 100 * gram_noise(float64), terms);
    for (Index& term : terms) term = varying[term];
  }

  /// Of the first `count` terms' products.
  [[nodiscard]] double smallest_eigenvalue(Index count) const {
    if (count == 0) return 1;
    return 1 / largest_eigenvalue(host, count, float64, [&](const MatrixView& vector) {
             host.cholesky_solve(lower.topLeftCorner(count, count), vector);
           });
  }
  /// right ← L⁻¹·right or L⁻ᵀ·right, on as many terms as it has rows.
  void solve(bool transpose, MatrixXd& right) const {
    blas::solve_lower(lower.topLeftCorner(right.rows(), right.rows()), transpose, right);
  }

  const Backend& host = linalg::plain_backend(Device::cpu);
  VectorXd norms;  // Of all columns.
  MatrixXd lower;
  std::vector<Index> terms;
  Index resolved = 0;
  double largest = 1;
};

}  // namespace

IllConditionedColumns IllConditionedColumns::total(const Scatter& scatter) {
  IllConditionedColumns all{.weak_terms = std::vector<Index>(scatter.terms()),
                            .weak_targets = true,
                            .shares = MatrixXd(0, scatter.unit.size()),
                            .extended = true};
  std::iota(all.weak_terms.begin(), all.weak_terms.end(), 0);
  return all;
}

IllConditionedColumns find_ill_conditioned(const Scatter& scatter, Scalar arithmetic, int threads) {
  const double noise = gram_noise(arithmetic);
  const Index d = scatter.terms(), t = scatter.targets();
  // BLAS's threads go on spinning afterwards, which would slow the next batch.
  const linalg::LapackThreads scope(std::max(d, t), d < 2500 ? 1 : threads);
  const Pivoted factor(scatter);
  const double for_terms = promise(scatter.scalar).coefficients / 2;
  const double for_targets = promise(scatter.scalar).validation / (arithmetic == float32 ? 2 : 10);

  // A pivot only bounds the smallest eigenvalue from above, so the triangle is checked as well.
  const double least_sound = noise * factor.largest / for_terms;
  Index sound =
      (factor.lower.diagonal().head(factor.resolved).array().square() > least_sound).count();
  double smallest = factor.smallest_eigenvalue(sound);
  for (Index step = 1; smallest < least_sound && sound > 0; step *= 2) {
    sound = std::max<Index>(sound - step, 0);
    smallest = factor.smallest_eigenvalue(sound);
  }
  IllConditionedColumns result{.sound_terms = {factor.terms.begin(), factor.terms.begin() + sound},
                               .weak_terms = {factor.terms.begin() + sound, factor.terms.end()},
                               .error = noise * factor.largest / smallest};
  const Index weak = std::ssize(result.weak_terms);

  // A target's residual squares are 1 − ‖L⁻¹·right‖², with an error of noise·(1 + ‖θ‖²).
  const std::vector<Index> resolved(factor.terms.begin(), factor.terms.begin() + factor.resolved);
  const Eigen::ArrayXd target_norms = factor.norms.tail(t);
  MatrixXd explained = factor.norms(resolved).cwiseInverse().asDiagonal() *
                       scatter.products.high(Eigen::seqN(d, t), resolved).transpose() *
                       (target_norms > 0).select(target_norms.inverse(), 0).matrix().asDiagonal();
  factor.solve(false, explained);
  MatrixXd theta = explained;
  factor.solve(true, theta);
  const Eigen::ArrayXd left = 1 - explained.colwise().squaredNorm().array();
  const Eigen::ArrayXd errors = noise * (1 + theta.colwise().squaredNorm().array());
  result.weak_targets = (errors > for_targets * left).any();
  if (result.is_none()) return result;

  // Residuals in double leave errors of noise times the largest of them, in every direction.
  const double largest_residual = sound < factor.resolved ? factor.lower(sound, sound) : 0;
  result.extended =
      factor.resolved < std::ssize(factor.terms) ||
      noise * largest_residual > for_terms * factor.smallest_eigenvalue(factor.resolved) ||
      (100 * errors > left).any();
  if (result.extended && 4 * weak > d) return IllConditionedColumns::total(scatter);
  // Ill-conditioned coefficients suffer from a large residual as well as from a small one.
  result.weak_targets |= result.extended && t <= std::max<Index>(weak, 4);

  std::vector<Index> columns = result.weak_terms;
  for (Index k = 0; result.weak_targets && k < t; ++k) columns.push_back(d + k);
  MatrixXd& shares = result.shares;
  shares.resize(sound, std::ssize(columns));
  shares.leftCols(weak) = factor.lower.block(sound, 0, weak, sound).transpose();
  if (result.weak_targets) shares.rightCols(t) = explained.topRows(sound);
  factor.solve(true, shares);
  shares = factor.norms(result.sound_terms).cwiseInverse().asDiagonal() * shares *
           factor.norms(columns).asDiagonal();
  return result;
}

}  // namespace ridgeback::engine
