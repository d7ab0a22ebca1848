#include "inference/null_space.hpp"

#include <cmath>

#include "inference/penalised.hpp"
#include "linalg/products.hpp"
#include "validation/leave_one_out/rows_basis.hpp"

namespace ridgeback::stats {

Uncertainty null_space(const Decomposition& decomposition) {
  const System& system = decomposition.system;
  const Index terms = system.rows.terms, rank = decomposition.spectrum.rank;
  Uncertainty result{.centre = system.x.shift + system.x.offset,
                     .free_scales = VectorXd::Zero(terms),
                     .span = MatrixXd(terms, 0),
                     .flat_solver = MatrixXd(terms, 0),
                     .flat_overlaps = MatrixXd(terms, 0),
                     .flat_scales = VectorXd::Zero(terms)};
  if (rank == terms) return result;
  result.span = penalised_directions(decomposition);
  const auto& flat = system.covariate_terms;
  const auto [solver, overlaps] = covariate_span(decomposition);
  result.flat_solver = system.x.unit.cwiseInverse().asDiagonal() * solver;
  result.flat_overlaps = system.x.unit.asDiagonal() * overlaps;
  result.flat_scales(flat) = system.x.spread(flat).cwiseProduct(system.x.unit(flat)).cwiseInverse();
  // Neither the rows nor a prior say anything of a constant term without a penalty, or of one that
  // an infinite factor leaves out because the unpenalised terms span it.
  for (Index j = 0; j < system.objective.penalty_factors.size(); ++j) {
    const double factor = system.objective.penalty_factors[j];
    if (std::isinf(factor)) result.flat_scales[j] = 1 / (system.x.spread[j] * system.x.unit[j]);
    if (factor == 0 && result.flat_scales[j] == 0) result.flat_scales[j] = 1 / system.x.unit[j];
  }
  // A term is identified if its axis lies in the span. Beside much smaller terms it may do so
  // within rounding and still take part in a dependency, so the rank decision has a say too.
  const double tolerance = std::sqrt(epsilon(system.rows.scalar));
  Eigen::Array<bool, Eigen::Dynamic, 1> free =
      result.span.rowwise().squaredNorm().array() < 1 - tolerance;
  if (!system.wide() && rank < (system.metric.array() > 0).count()) {
    free =
        free || (decide_rank(system).dependencies.combinations().high.array() != 0).rowwise().any();
  }
  free(flat).setConstant(false);
  const VectorXd scales = (system.scales.array() > 0).select(system.scales, 1);
  result.free_scales = free.select(scales.cwiseInverse(), 0);
  result.rounding =
      tolerance *
      system.x.magnitude.cwiseProduct(system.x.unit).cwiseProduct(result.free_scales).stableNorm();
  return result;
}

VectorXd free_norms(const Uncertainty& uncertainty, const MatrixXd& centred) {
  if (uncertainty.free_scales.isZero(0) && uncertainty.flat_scales.isZero(0))
    return VectorXd::Zero(centred.rows());
  const MatrixXd& span = uncertainty.span;
  MatrixXd outside = centred;
  if (uncertainty.flat_solver.cols() > 0) {
    outside -= linalg::product(linalg::product(centred, uncertainty.flat_solver),
                               uncertainty.flat_overlaps.transpose());
  }
  const auto flat_size = [&](const MatrixXd& rows) -> Eigen::ArrayXd {
    return (rows * uncertainty.flat_scales.asDiagonal()).rowwise().norm();
  };
  const Eigen::ArrayX<bool> unbounded = flat_size(outside) > 1e-4 * (flat_size(centred) + 1);
  outside *= uncertainty.free_scales.asDiagonal();
  const Eigen::ArrayXd floors = 1e-12 * outside.rowwise().norm().array() + uncertainty.rounding;
  if (span.cols() > 0) outside -= linalg::product(linalg::product(outside, span), span.transpose());
  const Eigen::ArrayXd norms = outside.rowwise().norm();
  return unbounded.select(std::numeric_limits<double>::infinity(),
                          (norms > floors).select(norms, 0));
}

VectorXd free_norms(const Uncertainty& uncertainty, const std::vector<Contrast>& contrasts) {
  VectorXd norms = VectorXd::Zero(std::ssize(contrasts));
  if (uncertainty.free_scales.isZero(0) && uncertainty.flat_scales.isZero(0)) return norms;
  // For one penalised term the rank decision has spoken already. Other contrasts are treated as
  // rows of terms, of which the intercept is the one at 0.
  std::vector<Index> as_rows;
  for (Index k = 0; k < norms.size(); ++k) {
    const auto& [name, intercept, terms] = contrasts[k];
    if (intercept != 0 || terms.size() != 1 || uncertainty.flat_scales[terms[0].first] != 0) {
      as_rows.push_back(k);
      continue;
    }
    const auto [j, weight] = terms[0];
    norms[k] = std::abs(weight) * uncertainty.free_scales[j] *
               std::sqrt(std::max(1 - uncertainty.span.row(j).squaredNorm(), 1e-32));
  }
  if (as_rows.empty()) return norms;
  MatrixXd rows(as_rows.size(), uncertainty.centre.size());
  VectorXd sizes = VectorXd::Ones(rows.rows());
  const VectorXd scales = (uncertainty.flat_scales.array() > 0)
                              .select(uncertainty.flat_scales, uncertainty.free_scales);
  for (Index i = 0; i < rows.rows(); ++i) {
    const Contrast& contrast = contrasts[as_rows[i]];
    VectorXd row = -contrast.intercept * uncertainty.centre;
    for (const auto& [j, weight] : contrast.terms) row[j] += weight;
    // What counts as rounding assumes a row of the data's own size.
    const double size = row.cwiseProduct(scales).stableNorm();
    if (contrast.intercept == 0 && size > 0) sizes[i] = size;
    rows.row(i) = row / sizes[i];
  }
  norms(as_rows) = free_norms(uncertainty, rows).cwiseProduct(sizes);
  return norms;
}

}  // namespace ridgeback::stats
