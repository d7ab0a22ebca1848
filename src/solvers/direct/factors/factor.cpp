#include "solvers/direct/factors/factor.hpp"

#include <cmath>
#include <ranges>

#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "solvers/direct/factors/cholesky.hpp"
#include "solvers/direct/factors/residual_products.hpp"

namespace ridgeback::engine {
namespace {

namespace blas = linalg::blas;
using Eigen::indexing::all;
using Indices = std::vector<Index>;

/// A pivot this far below the squared norm of its column has lost five digits to cancellation.
constexpr double trusted_pivot = 1e-5;

/// Pivoted Cholesky in rounds. Each keeps the pivots that it can trust. The remaining columns are
/// replaced by their residuals Z = A_rest − A_kept·B, computed from the rows, and the next round
/// starts from ZᵀZ, in which the cancellation has already happened.
class Elimination {
 public:
  Elimination(const System& system, const MatrixView& gram, const Packing* terms,
              const VectorXd& noise)
      : system_(system), backend_(system.backend()), terms_(terms), noise_(noise) {
    MatrixXd scaled = backend_.download(gram);
    norms_ = scaled.diagonal().cwiseMax(0.0).cwiseSqrt();
    for (Index j = 0; j < norms_.size(); ++j) {
      if (system.metric[j] > 0 && norms_[j] > noise[j]) open_.push_back(j);
    }
    const VectorXd inverse = norms_(open_).cwiseInverse();
    scaled = inverse.asDiagonal() * scaled(open_, open_).eval() * inverse.asDiagonal();
    lower_.setZero(norms_.size(), 0);
    keep_pivots(std::move(scaled), trusted_pivot);
    first_round_ = std::ssize(kept_);
    for (int round = 0; round < 12 && !open_.empty(); ++round) resolve_open_columns();
  }

  /// Rᵀ in A's own scale: order × kept.
  [[nodiscard]] MatrixXd transposed_factor() const { return norms_.asDiagonal() * lower_; }
  [[nodiscard]] const Indices& dependent() const { return dependent_; }
  [[nodiscard]] const Indices& kept() const { return kept_; }
  [[nodiscard]] const VectorXd& norms() const { return norms_; }
  [[nodiscard]] Index first_round() const { return first_round_; }

  /// Of the dependent columns, relative to their norms.
  [[nodiscard]] VectorXd residuals() const {
    return VectorXd::Map(residuals_.data(), std::ssize(residuals_));
  }

  /// The smallest eigenvalue of the Gram matrix of the first kept columns, each of norm `sizes`.
  [[nodiscard]] double smallest_eigenvalue(const VectorXd& sizes, int steps = 3) const {
    const Index count = sizes.size();
    if (count == 0) return 1;
    const MatrixXd triangle = sizes.asDiagonal() * lower_(kept_, all).topLeftCorner(count, count);
    const Backend& host = linalg::plain_backend(Device::cpu);
    return 1 / largest_eigenvalue(
                   host, count, float64,
                   [&](const MatrixView& vector) { host.cholesky_solve(triangle, vector); }, steps);
  }

 private:
  /// Takes the pivots above `tolerance` from the Gram matrix of the open columns' residuals.
  void keep_pivots(MatrixXd gram, double tolerance) {
    Indices pivots;
    const linalg::LapackThreads scope(gram.rows(), backend_.host_threads());
    const Index count = blas::pstrf(gram, tolerance, pivots);
    const Index before = lower_.cols();
    lower_.conservativeResize(Eigen::NoChange, before + count);
    lower_.rightCols(count).setZero();
    for (Index& pivot : pivots) pivot = open_[pivot];
    for (Index k = 0; k < count; ++k) {
      for (Index i = k; i < gram.rows(); ++i) lower_(pivots[i], before + k) = gram(i, k);
    }
    kept_.insert(kept_.end(), pivots.begin(), pivots.begin() + count);
    open_.assign(pivots.begin() + count, pivots.end());
  }

  /// right ← L⁻¹·right or L⁻ᵀ·right, for the triangle of the kept columns.
  void solve(bool transpose, const MatrixXd& right) const {
    const linalg::LapackThreads scope(std::max(right.rows(), right.cols()), 1);
    blas::solve_lower(MatrixXd(lower_(kept_, all)), transpose, right);
  }

  /// B, with the given columns ≈ the kept ones times B.
  [[nodiscard]] MatrixXd explain(const Indices& columns) const {
    MatrixXd shares = lower_(columns, all).transpose();
    solve(true, shares);
    return shares;
  }

  /// What multiplies A to give the columns' residuals.
  [[nodiscard]] MatrixXd recipe(const Indices& columns, const MatrixXd& shares) const {
    MatrixXd result = MatrixXd::Zero(norms_.size(), shares.cols());
    result(kept_, all) = -(norms_(kept_).cwiseInverse().asDiagonal() * shares);
    for (Index k = 0; k < shares.cols(); ++k) result(columns[k], k) = 1 / norms_[columns[k]];
    return result;
  }

  void resolve_open_columns() {
    const Index count = std::ssize(open_);
    const MatrixXd explained = explain(open_);
    const MatrixXd residuals = recipe(open_, explained);
    const MatrixXd products = residual_products(system_, residuals, terms_);
    const MatrixXd coupling = norms_(kept_).cwiseInverse().asDiagonal() * products(kept_, all);
    solve(false, coupling);
    lower_(open_, all) += coupling.transpose();
    const VectorXd squares = products.bottomRows(count).diagonal();
    const MatrixXd gram = products.bottomRows(count) -
                          linalg::product(coupling.transpose(), coupling, backend_.host_threads());

    // A residual within the rounding of the input, or of its own sum, belongs to a dependent
    // column.
    Indices unresolved, still_open, within_rounding;
    double least_pivot = 0;
    for (Index k = 0; k < count; ++k) {
      const double rounding =
          std::pow(4 * epsilon(float64), 2) * (1 + explained.col(k).squaredNorm());
      // One kept column's rounding can excuse only one dependent column, so where it is far above
      // this column's own, the SVD has to decide.
      const double own = 30 * noise_[open_[k]] / norms_[open_[k]];
      const double of_input = std::min(residuals.col(k).cwiseProduct(noise_).squaredNorm(),
                                       own * own * (1 + explained.col(k).squaredNorm()));
      // The part of Z in the kept columns' span was subtracted, and left its rounding.
      const double left = std::abs(gram(k, k)) + 1e-9 * squares[k];
      if (left <= std::max(rounding, of_input)) {
        if (left > rounding) within_rounding.push_back(std::ssize(dependent_));
        dependent_.push_back(open_[k]);
        residuals_.push_back(std::sqrt(left));
        continue;
      }
      // A pivot within the rounding would blow up the next round's coupling.
      least_pivot = std::max({least_pivot, rounding, trusted_pivot * squares[k]});
      unresolved.push_back(k);
      still_open.push_back(open_[k]);
    }
    open_ = still_open;
    if (open_.empty()) return;
    keep_pivots(gram(unresolved, unresolved), least_pivot);
    // What is left of a dependent column may lie along the new pivots, so it is measured again.
    for (const Index k : within_rounding | std::views::reverse) {
      open_.push_back(dependent_[k]);
      dependent_.erase(dependent_.begin() + k);
      residuals_.erase(residuals_.begin() + k);
    }
  }

  const System& system_;
  const Backend& backend_;
  const Packing* terms_;
  VectorXd noise_, norms_;
  MatrixXd lower_;  // Rᵀ for columns of norm 1; its rows `kept_` form a lower triangle.
  Indices kept_, open_, dependent_;
  std::vector<double> residuals_;  // Of the dependent columns.
  Index first_round_ = 0;
};

Factor describe(const Elimination& elimination, Index rank) {
  const auto condition = [&](Index count) {
    return std::sqrt(double(count)) / elimination.smallest_eigenvalue(VectorXd::Ones(count));
  };
  Factor factor{
      .rank = rank, .r = elimination.transposed_factor().transpose(), .pivots = elimination.kept()};
  factor.condition = std::max(1.0, condition(rank));
  factor.pivot_error = gram_noise(float64) * condition(std::min(rank, elimination.first_round()));
  factor.error = std::max(factor.pivot_error, error_of_rows(factor.condition));
  return factor;
}

/// Replaces `factor.r` by the first `factor.rank` rows of its QR factorisation, in which the terms
/// that stand highest above their rounding come first, and finds how the others depend on those.
void keep_strongest(const System& system, Factor& factor) {
  Indices terms, order, dependent;
  const VectorXd norms = factor.r.colwise().norm(), metric = system.full_metric;
  for (Index j = 0; j < norms.size(); ++j) {
    if (metric[j] > 0 && norms[j] > 0) terms.push_back(j);
  }
  MatrixXd even = factor.r(all, terms) * system.x.magnitude(terms).cwiseInverse().asDiagonal();
  if (even.size() > 0) {
    const linalg::LapackThreads scope(even.rows(), system.backend().host_threads());
    blas::geqp3(even, order);
  }
  const Index rank = factor.rank = std::min(factor.rank, (even.diagonal().array() != 0).count());
  even.triangularView<Eigen::StrictlyLower>().setZero();
  for (Index& j : order) j = terms[j];
  even *= system.x.magnitude(order).asDiagonal();
  factor.r.setZero(rank, norms.size());
  factor.r(all, order) = even.topRows(rank);
  factor.pivots.assign(order.begin(), order.begin() + rank);
  dependent.assign(order.begin() + rank, order.end());
  const VectorXd left =
      even.bottomRightCorner(even.rows() - rank, even.cols() - rank).colwise().norm();
  factor.dependencies = {system, factor.r, factor.pivots, dependent,
                         left.cwiseQuotient(norms(dependent))};
}

/// What was dropped is not 0, and it counts beside kept directions that are hardly stronger. So R
/// is measured again on the coefficients that the fit may use, which are orthogonal to the
/// dependencies.
void measure_beside_dependencies(const System& system, Factor& factor) {
  const int threads = system.backend().host_threads();
  // K with R·K = I, which is 0 but for the pivots.
  MatrixXd inverse = MatrixXd::Zero(system.order(), factor.rank);
  {
    const MatrixXd triangle = MatrixXd::Identity(factor.rank, factor.rank);
    const linalg::LapackThreads scope(factor.rank, 1);
    blas::solve_lower(MatrixXd(factor.r(all, factor.pivots).transpose()), true, triangle);
    inverse(factor.pivots, all) = triangle;
  }
  const MatrixXd null = factor.dependencies.null_basis();
  const VectorXd to_metric = (system.metric.array() > 0).select(system.metric.cwiseInverse(), 0);
  const MatrixXd shares =
      linalg::product(MatrixXd(null.transpose() * to_metric.asDiagonal()), inverse, threads);
  inverse -= system.metric.asDiagonal() * linalg::product(null, shares, threads);
  const MatrixXd lower = residual_products(system, inverse).bottomRows(inverse.cols());
  factor.leak = (lower.diagonal().array() - 1).abs().maxCoeff();
  if (!linalg::plain_backend(Device::cpu).cholesky(lower)) return;
  factor.dependencies.largest_residual = 0;  // R now has all that the fit can meet.
  factor.r = linalg::product(MatrixXd(lower.triangularView<Eigen::Lower>().transpose()), factor.r,
                             threads);
}

/// Drops the directions that lie within the rounding of columns with the given uncentred norms.
Factor cut_at_rank(const System& system, const MatrixView& gram, const Packing* terms,
                   VectorXd magnitudes) {
  const double threshold = rank_threshold(system.rows.scalar);
  const Elimination elimination(system, gram, terms, threshold * magnitudes);
  magnitudes = magnitudes.cwiseMax(elimination.norms()).cwiseMax(0x1p-1000);
  const Index kept = std::ssize(elimination.kept());
  Factor factor = describe(elimination, kept);
  const VectorXd sizes = elimination.norms().cwiseQuotient(magnitudes)(elimination.kept());
  if (elimination.smallest_eigenvalue(sizes) <= std::pow(8 * threshold, 2) &&
      elimination.smallest_eigenvalue(sizes, 24) <= std::pow(1.5 * threshold, 2)) {
    bool graded = false;
    const auto even = linalg::svd(factor.r * magnitudes.cwiseInverse().asDiagonal(), graded,
                                  system.backend().host_threads());
    factor = describe(elimination, (even.values.array() > threshold).count());
  }
  if (system.wide()) return factor;
  // A pivot that is mostly offset would blur, by its rounding, every dependency that it is part of.
  const bool has_faint_pivot =
      kept > 0 && !elimination.dependent().empty() && sizes.minCoeff() < 1e-6 * sizes.maxCoeff();
  if (factor.rank < kept || has_faint_pivot) {
    keep_strongest(system, factor);
  } else {
    factor.dependencies = {system, factor.r, factor.pivots, elimination.dependent(),
                           elimination.residuals()};
  }
  const bool leaks = factor.dependencies.largest_residual * std::sqrt(factor.condition) > 1e-4;
  if (factor.rank > 0 && (factor.rank < kept || leaks)) measure_beside_dependencies(system, factor);
  return factor;
}

}  // namespace

Factor decide_rank(const System& system) {
  if (!system.wide()) {
    return cut_at_rank(system, system.gram, nullptr,
                       system.x.magnitude * std::sqrt(system.rows.total_weight));
  }
  const VectorXd evening =
      (system.term_metric.array() > 0).select(system.x.magnitude.cwiseInverse(), 0);
  const Packing even = system.reflected(Part::terms, evening);
  Factor factor = cut_at_rank(system, system.gram_of_rows(float64, &even), &even,
                              system.row_magnitudes(evening));
  factor.r.resize(0, 0);
  return factor;
}

Factor metric_factor(const System& system) {
  const Elimination elimination(system, system.gram, nullptr, VectorXd::Zero(system.order()));
  return describe(elimination, std::ssize(elimination.kept()));
}

Factor factor_of_terms(const System& system, Index rank) {
  const Backend& backend = system.backend();
  const Index terms = system.rows.terms;
  const Array design = backend.matrix(system.order(), terms);
  const Packing packing = system.reflected(Part::terms, VectorXd::Ones(terms));
  backend.transform(Reader(system.rows).read(Part::terms, {0, system.order()}, {0, terms}),
                    packing.transform(0, doubles(system.root_weights)), design);
  Factor factor{.rank = rank, .r = backend.download(design)};
  if (!system.covariate_terms.empty() && rank < system.order()) {
    // Projecting the covariates out of the rows has blurred their weak directions, so the rank is
    // counted again. The rounding of many terms adds up.
    const VectorXd evening =
        (system.full_metric.array() > 0).select(system.x.magnitude.cwiseInverse(), 0);
    const double rounding =
        rank_threshold(system.rows.scalar) *
        std::sqrt(system.rows.total_weight * double(terms) / double(system.order()));
    bool graded = false;
    const auto even = linalg::svd(factor.r * evening.asDiagonal(), graded, backend.host_threads());
    factor.rank = std::max(rank, (even.values.array() > rounding).count());
  }
  keep_strongest(system, factor);
  factor.r = backend.download(design);
  factor.pivots.clear();
  return factor;
}

}  // namespace ridgeback::engine
