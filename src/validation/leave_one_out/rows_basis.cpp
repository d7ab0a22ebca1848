#include "validation/leave_one_out/rows_basis.hpp"

#include <cmath>
#include <numeric>

#include "linalg/products.hpp"
#include "solvers/direct/factors/precision.hpp"
#include "solvers/direct/factors/unreflect.hpp"
#include "system/kernel_form.hpp"

namespace ridgeback::engine {
namespace {

using linalg::product;

/// Orthonormal vectors of the system's order, continued to all rows.
Array on_all_rows(const System& system, const MatrixView& vectors) {
  Array result = system.backend().zeros(system.rows.rows, vectors.cols);
  system.backend().copy(vectors, result.middle_rows(0, vectors.rows));
  unreflect(system, result);
  return result;
}

/// Sets to 0 the rows of `cleared` whose part in `directions` is no longer than `rounding`.
void clear_rows(const Backend& backend, const MatrixView& directions, double rounding,
                const linalg::Output& cleared) {
  const VectorXd shares = column_sums(backend, directions.transposed()).col(1);
  const Array keep = backend.clone(VectorXd((shares.array() > rounding * rounding).cast<double>()));
  backend.transform(cleared, {.row_scale = doubles(keep)}, cleared);
}

/// g = α/(e + α), scaled so that its largest entry is 1. Least squares is the limit of a small α.
VectorXd residual_shares(const Spectrum& spectrum, double alpha) {
  const Eigen::ArrayXd e = spectrum.values;
  const double lifted = std::max(alpha, 1e-20 * e[spectrum.rank - 1]);
  return (e[e.size() - 1] + lifted) / (e + lifted);
}

}  // namespace

Array unreflected_basis(const Decomposition& decomposition, Scalar scalar, double least_alpha) {
  const System& system = decomposition.system;
  const Spectrum& spectrum = decomposition.spectrum;
  const Backend& backend = system.backend();
  const Index order = system.order();
  const Array basis = on_all_rows(system, spectrum.basis);
  // A row that takes no part in any dependency has only rounding in the null directions, which
  // a small α would blow up. A smooth kernel's are not null, only small.
  if (spectrum.rank < order && !(system.is_kernel() && outweighs_noise(system, least_alpha))) {
    const MatrixView null = basis.middle_cols(spectrum.rank, order - spectrum.rank);
    clear_rows(backend, null, std::min(100 * spectrum.error(0), 1e-7), null);
  }
  if (const Index first = spectrum.unpenalised; first > 0) {
    clear_rows(backend, basis.middle_cols(first, order - first),
               std::clamp(10 * gram_noise(float64) * system.covariates.condition, 1e-12, 1e-4),
               basis);
  }
  const Array inverse_roots = backend.clone(system.host_roots().cwiseInverse().eval());
  const Array result = scalar == float64 ? basis : backend.matrix(basis.rows, order, float32);
  backend.transform(basis, {.row_scale = doubles(inverse_roots)}, result);
  return result;
}

std::vector<Index> rows_to_refit(const Decomposition& decomposition, double alpha) {
  const System& system = decomposition.system;
  const Spectrum& spectrum = decomposition.spectrum;
  const Index order = system.order(), rank = spectrum.rank, rows = system.rows.rows;
  if (system.is_kernel() || rank == 0 || spectrum.hidden_rank) return {};
  // An entry of the basis is off by ε, and so a row's error by ε·g/(1 − h), relative to a typical
  // one.
  const auto is_unsure = [&](double slack) {
    return endangers_validation(system, gram_noise(float64) / slack);
  };
  const VectorXd g = residual_shares(spectrum, alpha);
  const Eigen::ArrayXd weights = system.host_roots().cwiseAbs2();
  const double least_room =
      1 - double(system.objective.fit_intercept) * weights.maxCoeff() / system.rows.total_weight;
  // A row that the covariates fit exactly has no slack at all, but a formula of its own.
  const bool formula_fails =
      endangers_validation(system, gram_noise(float64) * std::pow(system.covariates.condition, 2));
  if (!formula_fails && !is_unsure(least_room * g[std::min(spectrum.unpenalised, order - 1)]))
    return {};

  const MatrixXd squares =
      system.backend().download(unreflected_basis(decomposition, float64, alpha)).cwiseAbs2();
  // A row that takes no part in the null directions has no rounding there either.
  const Eigen::ArrayXd largest = (squares.rightCols(order - rank).rowwise().sum().array() > 0)
                                     .select(1, Eigen::ArrayXd::Constant(rows, g[rank - 1]));
  const Eigen::ArrayXd rooms = weights * (squares * g).array() / largest;
  std::vector<Index> unsure;
  for (Index i = 0; i < rows; ++i) {
    const bool has_formula = rooms[i] == 0 && spectrum.unpenalised > 0 && !formula_fails;
    if (is_unsure(rooms[i]) && !has_formula) unsure.push_back(i);
  }
  const double work = double(rows) * double(rows) * double(system.rows.terms);
  const auto affordable = static_cast<Index>(std::max(2e7 / work, 4.0));
  std::ranges::stable_sort(unsure, {}, [&](Index i) { return rooms[i]; });
  unsure.resize(std::min(std::ssize(unsure), affordable));
  std::ranges::sort(unsure);
  return unsure;
}

double error_from_basis(const Decomposition& decomposition, double alpha) {
  const Backend& backend = decomposition.backend();
  const Spectrum& spectrum = decomposition.spectrum;
  const Eigen::ArrayXd weights = decomposition.system.host_roots().cwiseAbs2();
  const VectorXd g = residual_shares(spectrum, alpha);
  const MatrixXd u = backend.download(unreflected_basis(decomposition, float64, alpha));
  const MatrixXd z = g.asDiagonal() * backend.download(decomposition.projections);
  const Eigen::ArrayXd rooms = weights * (u.cwiseAbs2() * g).array();
  Eigen::ArrayXd inflation = (rooms > 0).select(rooms.square().inverse(), 0);
  inflation(rows_to_refit(decomposition, alpha)).setZero();
  const Eigen::ArrayXd losses = product(u, z, backend.host_threads()).cwiseAbs2().transpose() *
                                (weights * inflation).matrix();
  // Rounding in the null directions is cleared where it would matter.
  const Eigen::ArrayXd noise = z.topRows(spectrum.rank).colwise().squaredNorm() * inflation.sum();
  return epsilon(float64) * std::sqrt((losses > 0).select(noise / losses, 0).maxCoeff());
}

MatrixXd penalised_directions(const Decomposition& decomposition) {
  const System& system = decomposition.system;
  const Spectrum& spectrum = decomposition.spectrum;
  const Index first = spectrum.unpenalised, count = spectrum.rank - first;
  if (count == 0) return MatrixXd::Zero(system.rows.terms, 0);
  if (first == 0) return decomposition.directions();
  // This product loses the entries of large terms, which a careful spectrum has kept.
  if (system.wide() && !spectrum.directions) {
    const Array images = terms_from_rows(system, spectrum.basis.middle_cols(first, count), false);
    return system.backend().download(images) *
           spectrum.values.segment(first, count).cwiseSqrt().cwiseInverse().asDiagonal();
  }
  MatrixXd directions =
      (system.wide() ? *spectrum.directions : decomposition.directions()).rightCols(count);
  directions(system.covariate_terms, Eigen::indexing::all).setZero();
  return directions;
}

CovariateRows::CovariateRows(const Decomposition& whole, const std::vector<Index>& rows) {
  const System& system = whole.system;
  const Backend& backend = system.backend();
  const Covariates& covariates = system.covariates;
  const Index rank = whole.spectrum.rank, own = whole.spectrum.unpenalised;
  eigenvalues_ = whole.spectrum.values.segment(own, rank - own);
  projections_ = backend.download(whole.projections.middle_rows(0, rank));

  // With C = Q·S·Vᵀ, the solver's columns are those of V·S⁻¹, and C⁺ᵀθ = Q·S⁻²·(QᵀCθ).
  const VectorXd inverse_squares =
      (system.x.spread.asDiagonal() * backend.download(covariates.solver)).colwise().squaredNorm();
  const MatrixXd q =
      backend.download(on_all_rows(system, covariates.span))(rows, Eigen::indexing::all);
  const VectorXd lengths =
      (q.cwiseAbs2() * inverse_squares).cwiseProduct(system.host_roots()(rows));
  of_own_ = lengths.cwiseInverse().asDiagonal() * q * inverse_squares.asDiagonal();
  of_others_.resize(q.rows(), rank - own);
  if (rank == own) return;
  const MatrixXd directions = system.term_metric.asDiagonal() * penalised_directions(whole) *
                              eigenvalues_.cwiseSqrt().asDiagonal();
  of_others_ =
      product(of_own_, product(backend.download(covariates.overlaps).transpose(), directions));
}

std::pair<MatrixXd, VectorXd> CovariateRows::at(double alpha, Range targets) const {
  const auto c = projections_.middleCols(targets.first, targets.size);
  const MatrixXd z = (eigenvalues_.array() + alpha).inverse().matrix().asDiagonal() *
                     c.bottomRows(eigenvalues_.size());
  return {product(of_own_, c.topRows(of_own_.cols())) - product(of_others_, z),
          VectorXd::Ones(of_own_.rows())};
}

}  // namespace ridgeback::engine
