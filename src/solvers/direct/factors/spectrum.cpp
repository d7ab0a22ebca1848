#include "solvers/direct/factors/spectrum.hpp"

#include <cmath>

#include "data/memory.hpp"
#include "linalg/products.hpp"
#include "ridgeback/error.hpp"
#include "solvers/direct/factors/hidden_rank.hpp"
#include "system/kernel_form.hpp"

namespace ridgeback::engine {

namespace {

/// The ratio of the largest to the least of the positive sizes.
double grading(const Eigen::ArrayXd& sizes) {
  return sizes.maxCoeff() / (sizes > 0).select(sizes, 1e300).minCoeff();
}

/// Jacobi's method gains only what the columns' scales cost the plain one, so it runs only where
/// those are far apart. `decompose` takes the choice, as linalg::svd does.
template <class Decompose>
linalg::blas::Svd cheapest_svd(const Rows& rows, double grading, Index rank, std::string& method,
                               Decompose decompose) {
  const double widest = promise(rows.scalar).coefficients / gram_noise(float64);
  bool graded = grading > widest;
  linalg::blas::Svd result = decompose(graded);
  if (!graded && rank > 0 && result.values[rank - 1] * widest < result.values[0] &&
      (grading > 10 || is_small(rows))) {
    graded = true;
    result = decompose(graded);
  }
  method = graded ? "jacobi" : "svd";
  return result;
}

/// The condition number that a fit meets along these directions, whose terms have the given sizes
/// in the metric. The coefficients of least norm may cancel far more than those of a factor's
/// pivots.
double cancellation(const VectorXd& sizes, const MatrixXd& directions, const VectorXd& values) {
  if (values.size() == 0) return 1;
  const VectorXd squares = (sizes.asDiagonal() * directions).colwise().squaredNorm();
  return squares.cwiseQuotient(values).maxCoeff();
}

/// Whether the dual form has terms so far above the others that their rounding, in any product of
/// two rows, would swamp what the others add. The rank's worth of largest terms tells.
bool has_towering_terms(const System& system, Index rank) {
  VectorXd sizes = system.x.spread.cwiseProduct(system.term_metric);
  const Index place = std::min(rank, (sizes.array() > 0).count()) - 1;
  if (place < 0) return false;
  std::ranges::nth_element(sizes, sizes.begin() + place, std::greater());
  return sizes.maxCoeff() > 1e3 * sizes[place];
}

/// A factor of wide terms takes a dozen dense copies of them and one for each worker, and several
/// folds may make theirs at once.
bool terms_fit_in_memory(const System& system) {
  const double copies = 12 + system.backend().workers();
  return 8 * copies * double(system.order()) * double(system.length()) <= data::memory_limit() / 4;
}

}  // namespace

Spectrum::Spectrum(const System& system, std::optional<Factor> factor, double scaled_condition,
                   double least_alpha, bool careful)
    : backend_(system.backend()),
      gram_scalar_(system.plan.gram),
      scaled_condition_(scaled_condition),
      kernel_noise_(system.kernel_noise) {
  const bool splits = !system.wide() && !system.covariate_terms.empty();
  // A small problem can afford not to project its covariates out of the rows.
  careful |= !system.covariates.span.empty() && is_small(system.rows);
  if (!factor && (splits || careful)) factor = decide_rank(system);
  if (factor) {
    rank = factor->rank;
    if (!system.wide()) scaled_condition_ = std::min(scaled_condition_, factor->condition);
  }
  if (careful ||
      !(splits ? split_factor(system, *factor) : diagonalise_gram(system, factor, least_alpha))) {
    if (!system.wide()) {
      basis = backend_.clone(decompose_terms(system, *factor).right);
    } else if ((careful || is_small(system.rows) || has_towering_terms(system, rank)) &&
               terms_fit_in_memory(system)) {
      decompose_wide_terms(system);
    }
    if (!is_careful) decompose_rows(system);
  } else if (factor && !system.wide() && !splits) {
    scaled_condition_ = std::min(scaled_condition_, factor->condition);
  }
  if (!system.covariates.span.empty()) {
    unpenalised = system.covariates.span.cols;
    // What is projected out of the terms leaves its rounding in the rest.
    covariates_error_ = gram_noise(float64) * system.covariates.condition;
    projection_noise_ = covariates_error_ * std::sqrt(system.rows.total_weight) *
                        system.x.spread.cwiseProduct(system.term_metric).maxCoeff();
    rank = std::min(rank, system.order() - unpenalised);
    lead_with_covariates(system, rank, values, basis);
    rank += unpenalised;
  }
  if (factor && !system.wide()) {
    leak_ = factor->leak;
    dependency_error_ = factor->dependencies.error;
  }
  values.tail(values.size() - rank).setZero();
  VectorXd numerators = VectorXd::Ones(rank);
  if (!system.wide()) {
    values.conservativeResize(rank);
    numerators = values;
    const Array metric = backend_.clone(system.metric);
    const Array inverse_roots = backend_.clone(values.cwiseSqrt().cwiseInverse().eval());
    basis = {kept(), basis.owner};
    if (factor && !is_careful) keep_out(factor->dependencies);
    backend_.transform(
        basis, {.column_scale = doubles(inverse_roots), .row_scale = doubles(metric)}, basis);
  }
  values_there_ = backend_.clone(values);
  numerators_ = backend_.clone(numerators);
}

Spectrum::Spectrum(const System& system, const Saved& saved)
    : rank((saved.values.array() > 0).count()),
      unpenalised(saved.unpenalised),
      values(saved.values),
      basis(system.backend().clone(saved.basis)),
      method(saved.method),
      backend_(system.backend()),
      gram_scalar_(system.plan.gram),
      scaled_condition_(saved.scaled_condition),
      factor_error_(saved.factor_error),
      pivot_error_(saved.pivot_error),
      kernel_noise_(0),
      values_there_(backend_.clone(values)),
      numerators_(values_there_) {}

Spectrum::Saved Spectrum::saved() const {
  return {unpenalised,   values,      backend_.download(basis), method, scaled_condition_,
          factor_error_, pivot_error_};
}

bool Spectrum::diagonalise_gram(const System& system, std::optional<Factor>& factor,
                                double least_alpha) {
  const double widest = widest_for_eigensolver(system.rows);
  const Index order = system.order();
  const Index varying = (system.metric.array() > 0).count() - system.covariates.span.cols;
  // Negated, so that the rising eigenvalues of LAPACK come out as our falling ones.
  const Array metric = backend_.clone(system.metric);
  const Array negated = backend_.clone((-system.metric).eval());
  basis = backend_.matrix(order, order);
  backend_.transform(system.gram, {.column_scale = doubles(metric), .row_scale = doubles(negated)},
                     basis);
  const bool solved = backend_.eigensystem(basis, values);
  values = -values;
  method = "eigen";
  if (system.is_kernel()) {
    // There are no rows to go back to, so what the eigensolver cannot resolve is 0.
    if (!solved)
      throw Error("the eigensolver failed on the kernel matrix; rescale X or the kernel");
    const double lowest = values[order - 1];
    // A power or an exponential multiplies the rounding of what it is given.
    if (lowest < -30 * kernel_noise_) require_semidefinite(lowest, values.cwiseAbs().maxCoeff());
    kernel_noise_ = std::max(kernel_noise_, -lowest);
    rank = (values.array() > kernel_noise_).count();
    return true;
  }
  const auto resolves = [&](Index count) {
    return solved && (count == 0 || values[count - 1] * widest > values[0]);
  };
  // A float Gram matrix is only kept once Cholesky has shown its rank to be full.
  const bool full =
      !factor && (gram_scalar_ == float32 ||
                  (resolves(varying) &&
                   clear_of_rounding(system, values[std::max<Index>(varying - 1, 0)] *
                                                 system.metric.cwiseAbs2().cwiseInverse())));
  if (!factor && !(full && resolves(varying))) {
    if (least_alpha == any_alpha) {
      // The primal form could not tell what a direction under its rounding holds of the targets.
      const bool is_blind =
          !system.wide() && system.rows.scalar == float64 &&
          !(values[std::max<Index>(varying - 1, 0)] > 100 * gram_noise(float64) * values[0]);
      least_alpha = is_blind ? 0 : least_hiding_alpha(system, values[0]);
    }
    if (solved) hidden_rank = rank_under_penalty(system, values[0], least_alpha);
    if (hidden_rank) {
      least_served = least_alpha;
      values = values.cwiseMax(epsilon(float64) * values[0]).eval();
      rank = order;
      return true;
    }
    factor = decide_rank(system);
  }
  rank = factor ? factor->rank : varying;
  return resolves(rank);
}

bool Spectrum::split_factor(const System& system, const Factor& factor) {
  MatrixXd vectors;
  const std::optional<Index> leading = split_spectrum(system, factor.r, values, vectors);
  if (!leading) return false;
  unpenalised = *leading;
  basis = backend_.clone(vectors);
  method = "svd";
  const VectorXd sizes = factor.r.colwise().norm().transpose().cwiseProduct(system.metric);
  const double measured = cancellation(sizes, vectors, values);
  scaled_condition_ = std::max(scaled_condition_, measured);
  factor_error_ = pivot_error_ =
      std::max({factor.error, error_of_rows(measured), gram_noise(float64) * spread(0)});
  return true;
}

linalg::blas::Svd Spectrum::decompose_terms(const System& system, const Factor& factor) {
  const Dependencies& dependencies = factor.dependencies;
  const Eigen::ArrayXd sizes =
      factor.r.colwise().norm().transpose().cwiseProduct(system.full_metric);
  linalg::blas::Svd result =
      cheapest_svd(system.rows, grading(sizes), factor.rank, method,
                   [&](bool& graded) { return dependencies.svd(factor.r, graded); });
  values = result.values.cwiseAbs2();
  rank = (values.array() > 0x1p-900).count();
  unpenalised = std::ranges::count_if(dependencies.kept(), [&](Index j) {
    return std::ranges::binary_search(system.covariate_terms, j);
  });
  is_careful = true;
  const double measured = cancellation(sizes, result.right.leftCols(rank), values.head(rank));
  if (!system.wide())
    scaled_condition_ = std::max(std::min(scaled_condition_, factor.condition), measured);
  factor_error_ = std::max(factor.error, error_of_rows(measured));
  pivot_error_ = factor.pivot_error;
  dependency_error_ = dependencies.error;
  dropped_error_ = dependencies.largest_residual * std::sqrt(measured);
  return result;
}

void Spectrum::decompose_wide_terms(const System& system) {
  const Index order = system.order(), own = system.covariates.span.cols;
  const Index wanted = std::min(rank + own, order);
  const Index rank_of_rows = rank;
  linalg::blas::Svd result = decompose_terms(system, factor_of_terms(system, wanted));
  is_careful = unpenalised == own && rank >= own;
  if (!is_careful) {
    rank = rank_of_rows;
    dependency_error_ = dropped_error_ = 0;
    return;
  }
  directions = std::make_shared<MatrixXd>(result.right.leftCols(rank));
  // Leave-one-out needs the null directions too. The covariates' go among them for now.
  rank -= own;
  MatrixXd vectors = MatrixXd::Zero(order, order);
  vectors.leftCols(rank) = result.left.middleCols(own, rank);
  if (rank < order) {
    bool graded = false;
    vectors.rightCols(order - rank) =
        linalg::svd(vectors, graded, backend_.host_threads()).left.rightCols(order - rank);
  }
  basis = backend_.clone(vectors);
  values = values.segment(own, rank).eval();
  values.conservativeResizeLike(VectorXd::Zero(order));
}

void Spectrum::decompose_rows(const System& system) {
  const Factor factor = metric_factor(system);
  // Zero rows complete the basis, as leave-one-out needs all of it.
  MatrixXd r = MatrixXd::Zero(system.order(), system.order());
  r.topRows(factor.rank) = factor.r;
  rank = std::min(rank, factor.rank);
  const linalg::blas::Svd result =
      cheapest_svd(system.rows, grading(r.colwise().norm()), rank, method,
                   [&](bool& graded) { return linalg::svd(r, graded, backend_.host_threads()); });
  values = result.values.cwiseAbs2();
  rank = std::min<Index>(rank, (values.array() > 0x1p-900).count());
  basis = backend_.clone(result.right);
  factor_error_ = factor.error;
  pivot_error_ = factor.pivot_error;
}

void Spectrum::keep_out(const Dependencies& dependencies) const {
  if (dependencies.count() == 0) return;
  const MatrixXd null = dependencies.null_basis();
  const Array shares = backend_.product(backend_.clone(null).transposed(), basis);
  backend_.multiply(backend_.clone((-null).eval()), shares, basis, true);
}

double Spectrum::spread(double alpha) const {
  return rank == unpenalised ? 1 : (values[unpenalised] + alpha) / (values[rank - 1] + alpha);
}

double Spectrum::condition(double alpha) const {
  // The spread leaves out how the covariates depend on each other and on the other terms.
  if (unpenalised > 0 && std::isfinite(scaled_condition_)) return scaled_condition_;
  return std::min(scaled_condition_, spread(alpha));
}

double Spectrum::error(double alpha) const {
  if (kernel_noise_ > 0 && rank > 0) {
    // A kernel's errors are independent from row to row, and average out in a score. Among a few
    // hundred rows or fewer, one can carry the whole score.
    const auto rows = double(values.size());
    const double least = alpha > 0 ? values[values.size() - 1] + alpha : values[rank - 1];
    return kernel_noise_ / least * std::max(1 / std::sqrt(rows), std::min(30 / rows, 5.0));
  }
  const double noise = gram_noise(float64);
  const double of_gram = gram_noise(gram_scalar_) * condition(alpha);
  const double of_projection =
      std::max(covariates_error_,
               rank > unpenalised ? projection_noise_ / std::sqrt(values[rank - 1] + alpha) : 0);
  if (method == "eigen") return std::max({of_gram, noise * spread(alpha), of_projection});
  // No penalty lifts the covariates' weak directions.
  const double of_factor =
      unpenalised > 0
          ? factor_error_
          : std::min(factor_error_, std::max(pivot_error_, error_of_rows(spread(alpha))));
  return std::max({std::min(of_gram, of_factor), of_projection, dropped_error_,
                   method == "svd" ? noise * std::sqrt(spread(alpha)) : 0});
}

double Spectrum::coefficient_error(double alpha) const {
  // The right-hand side has the Gram matrix's rounding, however well that was factored.
  return std::max(error(alpha), gram_noise(gram_scalar_) * condition(alpha));
}

double Spectrum::doubt(double alpha) const {
  // A penalty shrinks the weak directions, in which the dependencies are least well known.
  const double kept = rank > 0 ? values[rank - 1] / (values[rank - 1] + alpha) : 0;
  return std::max(leak_ * kept, dependency_error_ * std::sqrt(kept));
}

void Spectrum::solve(const MatrixView& vectors, const MatrixView& projections, const double* alphas,
                     Scratch& scratch, const linalg::Output& target) const {
  const MatrixView shrunk = scratch.get(backend_, rank, projections.cols, target.scalar);
  if (rank > 0) {
    backend_.shrink(projections.middle_rows(0, rank), doubles(numerators_), doubles(values_there_),
                    alphas, shrunk);
  }
  backend_.multiply(vectors.middle_cols(0, rank), shrunk, target, false);
}

}  // namespace ridgeback::engine
