#include "validation/leave_one_out/high_leverage.hpp"

#include <cmath>
#include <numeric>

#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "solvers/direct/rotation.hpp"
#include "solvers/direct/starting_residuals.hpp"
#include "validation/folds/fold_errors.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::indexing::all;
using linalg::ExtendedMatrix;
using linalg::product;

Rows without(const Rows& all_rows, std::vector<Index> rows) {
  std::ranges::sort(rows);
  std::vector<Index> others;
  std::ranges::set_difference(all_rows.positive_indices(), rows, std::back_inserter(others));
  return {all_rows.backend, all_rows.source->subset(std::move(others))};
}

/// The whole fit's α, in a refit's units.
double alpha_ratio(const System& whole, const System& refit) {
  return std::pow(singular_value_unit(whole) / singular_value_unit(refit), 2);
}

/// Combinations of terms that vanish on the base's rows, in its units, over the terms that vary in
/// the whole.
ExtendedMatrix null_directions(const System& whole, const Factor& base) {
  const ExtendedMatrix combinations = base.dependencies.combinations();
  std::vector<Index> constant;
  for (Index j = 0; j < whole.order(); ++j) {
    if (whole.metric[j] > 0 && base.r.col(j).isZero(0) && combinations.high.row(j).isZero(0))
      constant.push_back(j);
  }
  const Index count = combinations.high.cols();
  auto null = ExtendedMatrix::zeros(whole.order(), std::ssize(constant) + count);
  for (Index k = 0; const Index j : constant) null.high(j, k++) = 1;
  null.high.rightCols(count) = combinations.high;
  null.low.rightCols(count) = combinations.low;
  return null;
}

/// At most `most` columns with the same product N·Nᵀ as the given ones, whose sizes may be far
/// apart. Elimination with complete pivoting gives N = L·U, and L takes in the Cholesky factor of
/// U·Uᵀ. That keeps exact zeros, and leaves no rounding of a large column among the small ones.
MatrixXd fewest_columns(MatrixXd columns, Index most, double tolerance, int threads) {
  VectorXd largest = columns.cwiseAbs().colwise().maxCoeff();
  const VectorXd noise = tolerance * largest;
  MatrixXd lower(columns.rows(), most), upper(most, columns.cols());
  Index count = 0;
  for (Index i = 0, j = 0; count < most && largest.maxCoeff(&j) > 0; ++count) {
    columns.col(j).cwiseAbs().maxCoeff(&i);
    lower.col(count) = columns.col(j);
    upper.row(count) = columns.row(i) / columns(i, j);
    for (Index k = 0; k < columns.cols(); ++k) {
      if (upper(count, k) == 0) continue;
      auto column = columns.col(k).array();
      column -= upper(count, k) * lower.col(count).array();
      column = (column.abs() > noise[k]).select(column, 0);
      largest[k] = column.abs().maxCoeff();
    }
  }
  const MatrixXd factor = product(upper.topRows(count), upper.topRows(count).transpose(), threads);
  if (count == 0 || !linalg::plain_backend(Device::cpu).cholesky(factor))
    return lower.leftCols(count);
  return product(lower.leftCols(count), MatrixXd(factor.triangularView<Eigen::Lower>()), threads);
}

/// N: the held rows' coordinates on `lost` orthonormal directions, in the whole's metric, that the
/// base does not see. A row with no part in them gets exactly 0, as rounding would count for much
/// once divided by α.
MatrixXd outside_of(const System& base, const Rows& held, const System& whole,
                    const ExtendedMatrix& exact_null, bool is_rounded, Index lost) {
  const Backend& backend = base.backend();
  const int threads = backend.host_threads();
  const MatrixXd& null = exact_null.high;
  const OwnedPair centred{backend.matrix(held.rows, held.terms),
                          backend.matrix(held.rows, held.terms)};
  Reader reader(held);
  backend.transform_extended(reader.read_exactly(Part::terms, {0, held.rows}, {0, held.terms}),
                             base.x_packing.transform(), centred.view());
  const ExtendedMatrix x{backend.download(centred.high), backend.download(centred.low)};
  const double threshold = 4 * rank_threshold(held.scalar);
  const Eigen::ArrayXXd of_sums =
      threshold * product(MatrixXd(x.high.cwiseAbs()), MatrixXd(null.cwiseAbs()), threads);
  const Eigen::ArrayXXd of_input =
      of_sums.rowwise() + threshold * (base.x.magnitude.transpose() * null.cwiseAbs()).array();
  // Only a sum of several terms can cancel.
  ExtendedMatrix products = ExtendedMatrix::exactly(product(x.high, null, threads));
  for (Index k = 0; k < null.cols(); ++k) {
    if ((null.col(k).array() != 0).count() == 1) continue;
    products.high.col(k).setZero();
    linalg::plain_backend(Device::cpu)
        .multiply_extended(x.view(), exact_null.view().middle_cols(k, 1),
                           products.view().middle_cols(k, 1));
  }
  MatrixXd& seen = products.high;
  for (Index i = 0; i < held.rows; ++i) {
    // Unless the dependencies hold only up to rounding, a row that leaves them does so with all its
    // digits.
    const auto sizes = seen.row(i).array().abs();
    const bool is_exact = !is_rounded && (sizes > of_input.row(i)).any();
    seen.row(i) = (sizes > (is_exact ? of_sums : of_input).row(i)).select(seen.row(i), 0);
  }

  // What makes the null directions orthonormal is applied to the rows' products with them too.
  const VectorXd to_metric =
      (whole.metric.array() > 0)
          .select(whole.x.unit.cwiseQuotient(base.x.unit).cwiseQuotient(whole.metric), 0);
  MatrixXd both(null.rows() + held.rows, null.cols());
  both << to_metric.asDiagonal() * null, seen;
  both *= both.topRows(null.rows()).colwise().stableNorm().cwiseInverse().eval().asDiagonal();
  VectorXd counted = VectorXd::Zero(both.rows());
  counted.head(null.rows()).setOnes();
  for (int round = 0; round < 2; ++round) linalg::orthonormalise(both, counted, threads);
  return fewest_columns(both.bottomRows(held.rows), lost, std::max(threshold, 1e-11), threads);
}

}  // namespace

void add_losses(const Eigen::RowVectorXd& errors, double weight, Eigen::Ref<MatrixXd> sums) {
  const Eigen::RowVectorXd losses = weight * errors.cwiseAbs2();
  sums.row(0) += losses;
  sums.row(1) += weight * losses;
  sums.row(2) += losses.cwiseAbs2();
}

HighLeverage::HighLeverage(const Decomposition& whole, const std::vector<Index>& rows,
                           double least_alpha)
    : HighLeverage(
          whole,
          System(without(whole.system.rows, rows), whole.system.objective,
                 Plan{.few_targets = whole.system.plan.few_targets}, whole.system.kept_scales()),
          whole.system.rows.source->subset(rows), least_alpha) {}

HighLeverage::HighLeverage(const Decomposition& whole, System others,
                           std::shared_ptr<const data::RowSource> source, double least_alpha)
    : threads_(whole.backend().host_threads()),
      is_small_(is_small(others.rows)),
      // Least squares is the limit as α falls to 0.
      vanishing_alpha_(whole.spectrum.rank > 0 ? 1e-20 * whole.spectrum.values.minCoeff() : 0) {
  const System& system = whole.system;
  const Backend& backend = system.backend();
  Rows held = system.rows;
  held.source = std::move(source);
  held.rows = held.source->shape().rows;
  weights_ = Reader(held).weights_on_host({0, held.rows});

  Factor factor = decide_rank(others);
  const ExtendedMatrix null = null_directions(system, factor);
  const bool is_rounded = factor.dependencies.largest_residual > rank_threshold(float64);
  Decomposition base(std::move(others), std::move(factor));
  const double weight_ratio = system.rows.weight_unit / base.system.rows.weight_unit;
  const double ratio = alpha_ratio(system, base.system);
  const double alpha = least_alpha > 0 ? least_alpha * ratio : 0;
  prepare_for_other_rows(base, alpha);

  outside_.resize(held.rows, 0);
  lost_ = whole.spectrum.rank - base.spectrum.rank;
  if (lost_ > 0 && null.high.size() > 0)
    outside_ = outside_of(base.system, held, system, null, is_rounded, lost_);
  if (system.objective.fit_intercept)
    intercept_variance_ = weight_ratio / base.system.rows.total_weight;

  const std::optional<Decomposition> sharp =
      needs_rotation(base, alpha) ? std::optional(rotated(base, held)) : std::nullopt;
  const Decomposition& fit = sharp ? *sharp : base;
  const Rows& rows = sharp ? sharp->system.rows : held;
  const VectorXd to_units = base.system.y.unit.cwiseQuotient(system.y.unit);
  StartingResiduals starting(fit, float64, alpha);
  Reader reader(rows);
  starts_from_residuals_ = starting.is_residual();
  start_ = backend.download(starting.block(reader, {0, rows.rows}, {0, rows.targets}, 0)) *
           to_units.asDiagonal();
  projections_ =
      backend.download(starting.projections()) * (to_units / std::sqrt(weight_ratio)).asDiagonal();
  inside_ = backend.download(basis_on_rows(fit, rows)) * std::sqrt(weight_ratio);
  eigenvalues_ = fit.spectrum.values / ratio;
}

bool HighLeverage::is_tangled(double alpha) const {
  // Rows with a direction each are seldom tangled, but a small problem need not rely on that.
  const Index rows = (outside_.array() != 0).rowwise().any().count();
  if (rows <= (is_small_ ? 1 : lost_)) return false;
  return alpha < std::max(1e14 * vanishing_alpha_, 1e-8 * outside_.cwiseAbs2().maxCoeff());
}

std::pair<MatrixXd, VectorXd> HighLeverage::at(double alpha, Range targets) const {
  const Index count = weights_.size();
  const MatrixXd corrections =
      StartingResiduals::filter(eigenvalues_, alpha, starts_from_residuals_).asDiagonal() *
      projections_.middleCols(targets.first, targets.size);
  const MatrixXd residuals =
      start_.middleCols(targets.first, targets.size) + product(inside_, corrections, threads_);

  // K = MᵀM. QR with sorted rows and pivoted columns is accurate however M's rows are scaled.
  const VectorXd kept = -StartingResiduals::filter(eigenvalues_, alpha, false);
  MatrixXd m(outside_.cols() + inside_.cols() + count + 1, count);
  m << outside_.transpose() / std::sqrt(std::max(alpha, vanishing_alpha_)),
      kept.cwiseSqrt().asDiagonal() * inside_.transpose(),
      MatrixXd(weights_.cwiseSqrt().cwiseInverse().asDiagonal()),
      MatrixXd::Constant(1, count, std::sqrt(intercept_variance_));
  const VectorXd sizes = m.cwiseAbs().rowwise().maxCoeff();
  std::vector<Index> order(m.rows()), pivots;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index a, Index b) { return sizes[a] > sizes[b]; });
  m = m(order, all).eval();
  MatrixXd whitener = MatrixXd::Zero(count, count);  // K⁻¹ = whitenerᵀ·whitener
  {
    const linalg::LapackThreads scope(m.rows(), 1);
    linalg::blas::geqp3(m, pivots);
    for (Index i = 0; i < count; ++i) whitener(i, pivots[i]) = 1;
    linalg::blas::solve_lower(MatrixXd(m.topRows(count).transpose()), false, whitener);
  }
  const VectorXd precisions = whitener.colwise().squaredNorm();
  return {precisions.cwiseInverse().asDiagonal() *
              product(whitener.transpose(), product(whitener, residuals, threads_), threads_),
          1 - precisions.array() / weights_.array()};
}

RowRefits::RowRefits(const Decomposition& whole, const std::vector<Index>& rows)
    : whole_(whole.system) {
  fits_.reserve(rows.size());
  for (const Index row : rows) {
    const Rows rest = without(whole_.rows, {row});
    fits_.emplace_back(System(rest, whole_.objective,
                              plan(rest, whole_.objective.fit_intercept, Purpose::path),
                              whole_.kept_scales()));
    held_.emplace_back(whole_.rows.backend, whole_.rows.source->subset({row}));
  }
}

std::pair<MatrixXd, VectorXd> RowRefits::at(double alpha, Range targets) const {
  MatrixXd errors(fits_.size(), targets.size), of_row;
  for (Index i = 0; i < errors.rows(); ++i) {
    const System& refit = fits_[i].system;
    const VectorXd alphas =
        VectorXd::Constant(1, alpha > 0 ? alpha * alpha_ratio(whole_, refit) : 0);
    errors_on_rows(fits_[i], held_[i], alphas, linalg::Loss::squared, false, &of_row);
    errors.row(i) = (of_row * refit.y.unit.cwiseQuotient(whole_.y.unit).asDiagonal())
                        .middleCols(targets.first, targets.size);
  }
  return {errors, VectorXd::Ones(errors.rows())};
}

}  // namespace ridgeback::engine
