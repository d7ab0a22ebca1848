#include "fit/high_leverage.hpp"

#include <cmath>
#include <numeric>

#include "linalg/products.hpp"
#include "linalg/threads.hpp"

namespace ridgeback::engine {
namespace {

using linalg::product;

Decomposition without(const System& system, std::vector<Index> rows) {
  std::ranges::sort(rows);
  std::vector<Index> others;
  std::ranges::set_difference(system.rows.positive_indices(), rows, std::back_inserter(others));
  const Rows rest(system.rows.backend, system.rows.source->subset(std::move(others)));
  return Decomposition(System(rest, system.objective, Plan{.few_targets = system.plan.few_targets},
                              HighLeverage::kept_scales(system)));
}

}  // namespace

VectorXd HighLeverage::kept_scales(const System& all) {
  return (all.term_metric.array() > 0).select(all.scales, 0);
}

void HighLeverage::add_losses(const MatrixXd& errors, Index i, Eigen::Ref<MatrixXd> sums) const {
  const Eigen::RowVectorXd losses = weights_[i] * errors.row(i).cwiseAbs2();
  sums.row(0) += losses;
  sums.row(1) += weights_[i] * losses;
  sums.row(2) += losses.cwiseAbs2();
}

HighLeverage::HighLeverage(const Decomposition& all, const std::vector<Index>& rows)
    : HighLeverage(all, without(all.system, rows), *all.system.rows.source->subset(rows)) {}

HighLeverage::HighLeverage(const Decomposition& all, const Decomposition& base,
                           const data::RowSource& rows)
    : system_(all.system) {
  const Backend& backend = system_.backend();
  const int threads = backend.host_threads();
  const Range chosen{0, rows.shape().rows};
  Reader reader(system_.rows, rows);
  const auto centred = [&](Part part, const Columns& about) {
    const MatrixXd values =
        backend.download(reader.read(part, chosen, {0, system_.rows.count(part)}));
    return MatrixXd((values.rowwise() - about.shift.transpose()).rowwise() -
                    about.offset.transpose());
  };
  weights_ = reader.weights_on_host(chosen);
  const VectorXd to_units = system_.y.unit.cwiseInverse();
  const double weight_unit = system_.rows.weight_unit;
  targets_ = centred(Part::targets, base.system.y) * to_units.asDiagonal();
  projections_ = base.user_projections() * (to_units / std::sqrt(weight_unit)).asDiagonal();
  eigenvalues_ = base.user_eigenvalues() / system_.alpha_unit;
  if (system_.objective.fit_intercept) {
    intercept_variance_ =
        weight_unit / (base.system.rows.total_weight * base.system.rows.weight_unit);
  }

  const MatrixXd x = centred(Part::terms, base.system.x) *
                     system_.term_metric.cwiseQuotient(system_.x.unit).asDiagonal();
  const MatrixXd span = base.directions();
  inside_ = product(x, span, threads);
  outside_.resize(chosen.size, 0);
  if (base.spectrum.rank < all.spectrum.rank) {
    const MatrixXd beyond = product(MatrixXd(x - product(inside_, span.transpose(), threads)),
                                    all.directions(), threads);
    // Only as many directions are real as the others' span has lost; the rest is rounding.
    bool graded = false;
    const MatrixXd lost = linalg::svd(beyond, graded, threads).right;
    outside_ = product(beyond,
                       lost.leftCols(std::min(all.spectrum.rank - base.spectrum.rank, lost.cols())),
                       threads);
    MatrixXd penalised = x;
    penalised(Eigen::indexing::all, system_.covariate_terms).setZero();
    for (Index i = 0; i < chosen.size; ++i) {
      // Rounding would count for much once divided by α.
      if (outside_.row(i).norm() < 1e3 * epsilon(float64) * penalised.row(i).norm())
        outside_.row(i).setZero();
    }
  }
  // Least squares is the limit as α falls to 0.
  if (all.spectrum.rank > 0) least_alpha_ = 1e-20 * all.spectrum.values.minCoeff();
}

std::pair<MatrixXd, VectorXd> HighLeverage::at(double alpha, Range targets) const {
  alpha = std::max(alpha, least_alpha_);
  const int threads = system_.backend().host_threads();
  const Index count = weights_.size();
  const Eigen::ArrayXd shifted = eigenvalues_.array() + alpha;
  const MatrixXd coefficients = (eigenvalues_.array().sqrt() / shifted).matrix().asDiagonal() *
                                projections_.middleCols(targets.first, targets.size);
  const MatrixXd residuals =
      targets_.middleCols(targets.first, targets.size) - product(inside_, coefficients, threads);

  // K = MᵀM. QR with sorted rows and pivoted columns is accurate however M's rows are scaled.
  MatrixXd m(outside_.cols() + inside_.cols() + count + 1, count);
  m << outside_.transpose() / std::sqrt(alpha),
      shifted.rsqrt().matrix().asDiagonal() * inside_.transpose(),
      MatrixXd(weights_.cwiseSqrt().cwiseInverse().asDiagonal()),
      MatrixXd::Constant(1, count, std::sqrt(intercept_variance_));
  const VectorXd sizes = m.cwiseAbs().rowwise().maxCoeff();
  std::vector<Index> order(m.rows()), pivots;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index a, Index b) { return sizes[a] > sizes[b]; });
  m = m(order, Eigen::indexing::all).eval();
  MatrixXd whitener = MatrixXd::Zero(count, count);  // K⁻¹ = whitenerᵀ·whitener
  {
    const linalg::LapackThreads scope(m.rows(), 1);
    linalg::blas::geqp3(m, pivots);
    for (Index i = 0; i < count; ++i) whitener(i, pivots[i]) = 1;
    linalg::blas::solve_lower(MatrixXd(m.topRows(count).transpose()), false, whitener);
  }
  const VectorXd precisions = whitener.colwise().squaredNorm();
  return {precisions.cwiseInverse().asDiagonal() *
              product(whitener.transpose(), product(whitener, residuals, threads), threads),
          1 - precisions.array() / weights_.array()};
}

}  // namespace ridgeback::engine
