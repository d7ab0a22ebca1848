#include "fit/spectrum.hpp"

#include <cmath>

#include "fit/hidden_rank.hpp"
#include "fit/kernel_side.hpp"
#include "fit/null_basis.hpp"
#include "linalg/products.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::engine {

Spectrum::Spectrum(const System& system, std::optional<Factor> factor, double scaled_condition,
                   double least_alpha)
    : backend_(system.backend()),
      gram_scalar_(system.plan.gram),
      scaled_condition_(scaled_condition),
      kernel_noise_(system.kernel_noise) {
  if (!system.wide() && !system.covariate_terms.empty()) {
    if (!factor) factor = decide_rank(system);
    MatrixXd vectors;
    unpenalised = split_spectrum(system, factor->r, values, vectors);
    basis = backend_.clone(vectors);
    rank = factor->rank;
    method = "svd";
    factor_error_ = pivot_error_ =
        std::max(factor->error,
                 gram_noise(float64) * std::min(spread(0), widest_for_eigensolver(system.rows)));
  } else if (!diagonalise_gram(system, factor, least_alpha)) {
    decompose_factor(system, system.wide() ? metric_factor(system) : *factor);
  }
  if (!system.covariates.span.empty()) {
    unpenalised = system.covariates.span.cols;
    rank = std::min(rank, system.order() - unpenalised);
    lead_with_covariates(system, rank, values, basis);
    rank += unpenalised;
  }
  if (factor && !system.wide()) scaled_condition_ = std::min(scaled_condition_, factor->condition);
  if (factor) leak_ = factor->leak;
  values.tail(values.size() - rank).setZero();
  VectorXd numerators = VectorXd::Ones(rank);
  if (!system.wide()) {
    values.conservativeResize(rank);
    numerators = values;
    const Array metric = backend_.clone(system.metric);
    const Array inverse_roots = backend_.clone(values.cwiseSqrt().cwiseInverse().eval());
    basis = {kept(), basis.owner};
    if (factor && unpenalised == 0) keep_out(system, factor->dependencies);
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
    if (solved) hidden_rank = rank_under_penalty(system, values[0], least_alpha);
    if (hidden_rank) {
      values = values.cwiseMax(epsilon(float64) * values[0]).eval();
      rank = order;
      return true;
    }
    factor = decide_rank(system);
  }
  rank = factor ? factor->rank : varying;
  return resolves(rank);
}

void Spectrum::decompose_factor(const System& system, const Factor& factor) {
  const int threads = backend_.host_threads();
  // Zero rows complete the basis of the rows' side, where leave-one-out needs all of it.
  MatrixXd r = MatrixXd::Zero(system.wide() ? system.order() : factor.r.rows(), system.order());
  r.topRows(factor.r.rows()) = factor.r * system.metric.asDiagonal();
  rank = std::min(rank, factor.r.rows());
  // Jacobi's method gains only what the columns' scales cost the plain one.
  const Eigen::ArrayXd norms = r.colwise().norm();
  const double grading = norms.maxCoeff() / (norms > 0).select(norms, 1e300).minCoeff();
  const double widest = promise(system.rows.scalar).coefficients / gram_noise(float64);
  bool graded = grading > widest;
  auto result = linalg::svd(r, graded, threads);
  if (!graded && rank > 0 && result.values[rank - 1] * widest < result.values[0] &&
      (grading > 10 || is_small(system.rows))) {
    graded = true;
    result = linalg::svd(r, graded, threads);
  }
  method = graded ? "jacobi" : "svd";
  values = result.values.cwiseAbs2();
  rank = std::min<Index>(rank, (values.array() > 0x1p-900).count());
  basis = backend_.clone(result.right.size() > 0 ? result.right : MatrixXd(system.order(), 0));
  factor_error_ = factor.error;
  pivot_error_ = factor.pivot_error;
}

void Spectrum::keep_out(const System& system, const MatrixXd& dependencies) const {
  if (dependencies.size() == 0) return;
  const MatrixXd null = null_basis(system, dependencies);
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
    // A kernel's errors are independent from row to row, and average out in a score.
    const double least = alpha > 0 ? values[values.size() - 1] + alpha : values[rank - 1];
    return kernel_noise_ / (least * std::sqrt(double(values.size())));
  }
  const double noise = gram_noise(float64);
  const double of_gram = gram_noise(gram_scalar_) * condition(alpha);
  if (method == "eigen") return std::max(of_gram, noise * spread(alpha));
  const double of_factor =
      std::min(factor_error_, std::max(pivot_error_, error_of_rows(spread(alpha))));
  return std::max(std::min(of_gram, of_factor),
                  method == "svd" ? noise * std::sqrt(spread(alpha)) : 0);
}

double Spectrum::coefficient_error(double alpha) const {
  // The right-hand side has the Gram matrix's rounding, however well that was factored.
  return std::max(error(alpha), gram_noise(gram_scalar_) * condition(alpha));
}

double Spectrum::doubt(double alpha) const {
  return leak_ > 0 && rank > 0 ? leak_ * values[rank - 1] / (values[rank - 1] + alpha) : 0;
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
