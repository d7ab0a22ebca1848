#include "solvers/direct/factors/dependencies.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "linalg/products.hpp"
#include "linalg/threads.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::indexing::all;
using linalg::Extended;
using linalg::ExtendedMatrix;
using linalg::product;
using Indices = std::vector<Index>;

constexpr double eps = epsilon(float64);
/// In the metric, no dependent term has a larger share of a kept one. That bounds the condition
/// number of the echelon form, whatever the terms' sizes.
constexpr double largest_share = 30;

Extended reciprocal(Extended a) {
  const Extended guess{1 / a.high};
  return normalised(guess + guess * normalised(Extended{1} + -(a * guess)));
}

/// Finds the shares B with A(:, dependent) = A(:, kept)·B, each to its own digits.
class Shares {
 public:
  Shares(const System& system, const MatrixXd& r, const Indices& kept, const Indices& dependent,
         const VectorXd& residuals)
      : residuals(residuals),
        system_(system),
        kept_(kept),
        dependent_(dependent),
        lower_(r(all, kept).transpose()) {
    values = ExtendedMatrix::exactly(r(all, dependent));
    solve(true, values.high);
    const ArrayXd norms = r.colwise().norm(), sizes = norms * system.full_metric.array();
    scaling_ = norms(kept).matrix() * norms(dependent).inverse().matrix().transpose();
    gains_ = (sizes(kept).inverse().matrix() * sizes(dependent).matrix().transpose()).cwiseMax(1.0);
    dependent_norms_ = norms(dependent);
    rounding_ = eps * (1 + scaled().colwise().norm());

    // The norms of the inverse triangle's rows, from a few random vectors.
    constexpr Index probes = 8;
    std::minstd_rand bits;  // NOLINT(bugprone-random-generator-seed)
    const MatrixXd images = MatrixXd::NullaryExpr(lower_.rows(), probes,
                                                  [&] { return std::sin(double(bits() % 65536)); });
    solve(true, images);
    inflations_ = (norms(kept) * images.rowwise().norm().array() / 2).max(1.0);

    error = effect((inflations_.matrix() * rounding_.matrix()).array(), false);
    const double goal =
        promise(system.rows.scalar).coefficients / (is_small(system.rows) ? 1e3 : 3);
    precision = inflations_.maxCoeff() * rounding_.maxCoeff();
    if (error > goal) refine(goal);
    clean();
  }

  ExtendedMatrix values;
  ArrayXd residuals;
  /// What the shares' errors do to the solution of least norm, and how large they are themselves.
  double error = 0, precision = 0;

 private:
  void solve(bool transpose, const MatrixXd& right) const {
    const linalg::LapackThreads scope(std::max(right.rows(), right.cols()), 1);
    linalg::blas::solve_lower(lower_, transpose, right);
  }

  /// The sizes of the shares, among terms of norm 1.
  [[nodiscard]] ArrayXXd scaled() const { return values.high.array().abs() * scaling_; }

  /// Shares that are no more than the rounding of the terms. The kept terms' own dependence
  /// inflates that rounding, which matters where the metric would magnify a share. But no share is
  /// noise whose loss could cost the fitted values their promise.
  [[nodiscard]] Eigen::ArrayXX<bool> are_noise() const {
    const Index rank = gains_.rows();
    const ArrayXXd inflated =
        gains_.min(inflations_.replicate(1, gains_.cols())).rowwise() * residuals.transpose();
    const ArrayXXd harmless = inflated.min(promise(system_.rows.scalar).coefficients / 100)
                                  .max(residuals.transpose().replicate(rank, 1));
    return scaled() <= 4 * harmless.max((is_refined_ ? 0.5 : 8) * rounding_.replicate(rank, 1));
  }

  /// What changes of these sizes, among terms of norm 1, can do to the solution of least norm. An
  /// exchange may cancel a share down to 1 in the metric. If none does, the error is `relative` to
  /// it.
  [[nodiscard]] double effect(const ArrayXXd& changes, bool relative) const {
    const ArrayXXd sizes = relative ? (scaled() * gains_).eval() : scaled();
    return are_noise().select(0, changes * gains_ / sizes.max(1.0)).maxCoeff();
  }

  /// Iterative refinement, with the residuals Z = A(:, dependent) − A(:, kept)·B in double-double.
  void refine(double goal) {
    // The centres are rounded, which leaves Z a mean.
    auto means = ExtendedMatrix::zeros(1, gains_.cols());
    const bool centred = system_.objective.fit_intercept;
    double last_change = 0;
    for (int step = 0; step < 12; ++step) {
      const MatrixXd sums = residual_sums(means);
      const Index rank = lower_.rows();
      const MatrixXd correction = sums.topRows(rank);
      solve(false, correction);
      const ArrayXd mean = sums.row(rank) * (double(centred) / system_.rows.total_weight);
      const ArrayXd left = sums.row(rank + 1).transpose().array() -
                           correction.colwise().squaredNorm().transpose().array() -
                           mean.square() * system_.rows.total_weight;
      solve(true, correction);
      if (!correction.allFinite()) return;
      for (Index j = 0; j < correction.cols(); ++j) {
        means.add(0, j, {mean[j]});
        for (Index i = 0; i < rank; ++i) values.add(i, j, {correction(i, j)});
      }
      is_refined_ = true;
      precision = eps;
      residuals = left.max(0.0).sqrt() / dependent_norms_;
      rounding_ = eps * (1 + scaled().colwise().norm());
      const ArrayXXd changes = correction.array().abs() * scaling_;
      const double change = effect(changes, false);
      error = effect(changes, true);
      if (step > 1 && change > last_change / 2) return;
      last_change = change;
      // A step leaves about ε√κ of the error that it met, and the estimate of κ may be low.
      const double rate = std::min(1.0, 1e4 * eps * inflations_.matrix().norm());
      error *= rate;
      if (change * rate <= goal) return;
    }
  }

  /// A(:, kept)ᵀZ, then a row of Σ wz and a row of Σ wz².
  [[nodiscard]] MatrixXd residual_sums(const ExtendedMatrix& means) const {
    const Backend& backend = system_.backend();
    const Backend& host = linalg::plain_backend(Device::cpu);
    const Rows& rows = system_.rows;
    const Index rank = lower_.rows(), count = gains_.cols();
    const Packing packing = system_.wide() ? Packing(backend, system_.x) : system_.x_packing;
    const ExtendedMatrix negated{-values.high, -values.low};
    const Pass pass(backend, rows.rows, std::clamp<Index>((1 << 19) / rows.terms, 16, 256));
    std::vector<Reader> readers(pass.workers(), Reader(rows));
    std::vector<MatrixXd> sums(pass.workers(), MatrixXd::Zero(rank + 2, count));
    pass.run([&](Range block, int worker) {
      Reader& reader = readers[worker];
      const Array high = backend.matrix(block.size, rows.terms);
      const Array low = backend.matrix(block.size, rows.terms);
      backend.transform_extended(reader.read_exactly(Part::terms, block, {0, rows.terms}),
                                 packing.transform(), {high, low});
      const ExtendedMatrix x{backend.download(high), backend.download(low)};
      const ExtendedMatrix kept{x.high(all, kept_), x.low(all, kept_)};
      const ExtendedMatrix z{x.high(all, dependent_), x.low(all, dependent_)};
      const auto minus_ones = ExtendedMatrix::exactly(-VectorXd::Ones(block.size));
      host.multiply_extended(kept.view(), negated.view(), z.view());
      host.multiply_extended(minus_ones.view(), means.view(), z.view());
      const MatrixXd weighted = reader.weights_on_host(block).asDiagonal() * z.high;
      host.multiply(MatrixView(kept.high).transposed(), weighted,
                    MatrixView(sums[worker]).middle_rows(0, rank), true);
      sums[worker].row(rank) += weighted.colwise().sum();
      sums[worker].row(rank + 1) += weighted.cwiseProduct(z.high).colwise().sum();
    });
    for (int worker = 1; worker < pass.workers(); ++worker) sums[0] += sums[worker];
    return sums[0];
  }

  /// A rounding-sized share would let a small term's large coefficient into those of the others.
  void clean() {
    const Eigen::ArrayXX<bool> noise = are_noise();
    values.high = noise.select(0, values.high);
    values.low = noise.select(0, values.low);
  }

  const System& system_;
  const Indices &kept_, &dependent_;
  MatrixXd lower_;
  /// For each share: what takes it to terms of norm 1, and how much the metric magnifies it then.
  ArrayXXd scaling_, gains_;
  bool is_refined_ = false;  // The shares then have no rounding of our own.
  ArrayXd inflations_, dependent_norms_;
  Eigen::Array<double, 1, Eigen::Dynamic> rounding_;
};

/// Makes dependent term j a kept one in place of term i: a step of Gauss-Jordan elimination.
void exchange(ExtendedMatrix& shares, Index i, Index j, double cancellation) {
  const Extended inverse = reciprocal(shares(i, j));
  auto column = ExtendedMatrix::zeros(shares.high.rows(), 1);
  for (Index l = 0; l < shares.high.rows(); ++l)
    column.set(l, 0, l == i ? inverse : -(shares(l, j) * inverse));
  shares.set(i, j, {1});
  const ExtendedMatrix row{shares.high.row(i), shares.low.row(i)};
  for (MatrixXd* part : {&shares.high, &shares.low}) {
    part->row(i).setZero();
    part->col(j).setZero();
  }
  const ArrayXXd noise = cancellation * shares.high.array().abs();
  linalg::plain_backend(Device::cpu).multiply_extended(column.view(), row.view(), shares.view());
  shares.low = (shares.high.array().abs() > noise).select(shares.low, 0);
  shares.high = (shares.high.array().abs() > noise).select(shares.high, 0);
}

/// Two rounds of Cholesky QR, which only ever add earlier columns to later ones. That keeps exact
/// zeros, and the digits of small entries.
MatrixXd orthonormal(MatrixXd columns, int threads) {
  for (int round = 0; round < 2 && columns.size() > 0; ++round)
    linalg::orthonormalise(columns, VectorXd::Ones(columns.rows()), threads);
  return columns;
}

}  // namespace

Dependencies::Dependencies(const System& system, MatrixXd& r, Indices kept, Indices dependent,
                           const VectorXd& residuals)
    : kept_(std::move(kept)),
      dependent_(std::move(dependent)),
      shares_(ExtendedMatrix::zeros(std::ssize(kept_), std::ssize(dependent_))),
      metric_(system.full_metric),
      threads_(system.backend().host_threads()) {
  if (shares_.high.size() > 0) {
    Shares shares(system, r, kept_, dependent_, residuals);
    error = shares.error;
    largest_residual = shares.residuals.maxCoeff();
    shares_ = std::move(shares.values);
    r(all, dependent_) = product(MatrixXd(r(all, kept_)), shares_.high, threads_);
    const double cancellation = std::min(4 * (shares.precision + largest_residual), 1e-9);
    // Each exchange multiplies the kept terms' volume by the share, so they come to an end.
    for (Index i = 0, j = 0; shares_in_metric().cwiseAbs().maxCoeff(&i, &j) > largest_share;) {
      exchange(shares_, i, j, cancellation);
      std::swap(kept_[i], dependent_[j]);
    }
  }
  const VectorXd sizes = r.colwise().norm().transpose().cwiseProduct(metric_)(kept_);
  Indices order(kept_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return sizes[k]; });
  shares_ = {shares_.high(order, all), shares_.low(order, all)};
  for (Index& k : order) k = kept_[k];
  kept_ = std::move(order);
}

MatrixXd Dependencies::shares_in_metric() const {
  return metric_(kept_).cwiseInverse().asDiagonal() * shares_.high *
         metric_(dependent_).asDiagonal();
}

ExtendedMatrix Dependencies::combinations() const {
  auto result = ExtendedMatrix::zeros(metric_.size(), count());
  result.high(kept_, all) = -shares_.high;
  result.low(kept_, all) = -shares_.low;
  result.high(dependent_, all) = MatrixXd::Identity(count(), count());
  return result;
}

MatrixXd Dependencies::null_basis() const {
  const VectorXd inverse = (metric_.array() > 0).select(metric_.cwiseInverse(), 0);
  return orthonormal(inverse.asDiagonal() * combinations().high * metric_(dependent_).asDiagonal(),
                     threads_);
}

linalg::blas::Svd Dependencies::svd(const MatrixXd& columns, bool& graded) const {
  // With T = [I B] in the metric and W an orthonormal basis of Tᵀ, the matrix to decompose is
  // A(:, kept)·T·W. T·W is a lower triangle, so no column gets a part of a larger one.
  const MatrixXd shares = shares_in_metric();
  Indices involved;
  for (Index i = 0; i < shares.rows(); ++i) {
    if (!shares.row(i).isZero(0)) involved.push_back(i);
  }
  const Index size = std::ssize(involved);
  MatrixXd transposed(size + count(), size);
  transposed.topRows(size).setIdentity();
  transposed.bottomRows(count()) = shares(involved, all).transpose();
  const MatrixXd basis = orthonormal(transposed, threads_);
  MatrixXd reduced = columns(all, kept_) * metric_(kept_).asDiagonal();
  if (size > 0) {
    const MatrixXd triangle =
        product(transposed.transpose(), basis, threads_).triangularView<Eigen::Lower>();
    reduced(all, involved) = product(MatrixXd(reduced(all, involved)), triangle, threads_);
  }

  linalg::blas::Svd result = linalg::svd(reduced, graded, threads_);
  MatrixXd right = MatrixXd::Zero(metric_.size(), result.right.cols());
  if (size > 0) {
    const MatrixXd mixed = product(basis, MatrixXd(result.right(involved, all)), threads_);
    result.right(involved, all) = mixed.topRows(size);
    right(dependent_, all) = mixed.bottomRows(count());
  }
  right(kept_, all) = result.right;
  result.right = std::move(right);
  return result;
}

}  // namespace ridgeback::engine
