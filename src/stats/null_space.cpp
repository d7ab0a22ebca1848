#include "stats/null_space.hpp"

#include <cmath>

#include "linalg/products.hpp"

namespace ridgeback::stats {

Uncertainty null_space(const Decomposition& decomposition) {
  const System& system = decomposition.system;
  const Index terms = system.rows.terms, rank = decomposition.spectrum.rank;
  Uncertainty result{.centre = system.x.shift + system.x.offset,
                     .free_scales = VectorXd::Zero(terms),
                     .span = MatrixXd(terms, 0)};
  if (rank == terms) return result;
  if (rank > 0) result.span = decomposition.directions();
  // A term is identified if its axis lies in the span. Beside much smaller terms it may do so
  // within rounding and still take part in a dependency, so the rank decision has a say too.
  const double tolerance = std::sqrt(epsilon(system.rows.scalar));
  Eigen::Array<bool, Eigen::Dynamic, 1> free =
      result.span.rowwise().squaredNorm().array() < 1 - tolerance;
  if (!system.wide() && rank < (system.metric.array() > 0).count()) {
    free = free || (decide_rank(system).dependencies.array() != 0).rowwise().any();
  }
  const VectorXd scales = (system.scales.array() > 0).select(system.scales, 1);
  result.free_scales = free.select(scales.cwiseInverse(), 0);
  result.rounding =
      tolerance *
      system.x.magnitude.cwiseProduct(system.x.unit).cwiseProduct(result.free_scales).stableNorm();
  return result;
}

VectorXd free_norms(const Uncertainty& uncertainty, const MatrixXd& centred) {
  if (uncertainty.free_scales.isZero(0)) return VectorXd::Zero(centred.rows());
  const MatrixXd& span = uncertainty.span;
  MatrixXd outside = centred * uncertainty.free_scales.asDiagonal();
  const Eigen::ArrayXd floors = 1e-12 * outside.rowwise().norm().array() + uncertainty.rounding;
  if (span.cols() > 0) outside -= linalg::product(linalg::product(outside, span), span.transpose());
  const VectorXd norms = outside.rowwise().norm();
  return (norms.array() > floors).select(norms, 0);
}

VectorXd free_norms_of_coefficients(const Uncertainty& uncertainty) {
  const Eigen::ArrayXd outside = 1 - uncertainty.span.rowwise().squaredNorm().array();
  VectorXd norms(outside.size() + 1);
  // The intercept is the prediction at 0.
  norms << free_norms(uncertainty, -uncertainty.centre.transpose()),
      uncertainty.free_scales.array() * outside.max(1e-32).sqrt();
  return norms;
}

}  // namespace ridgeback::stats
