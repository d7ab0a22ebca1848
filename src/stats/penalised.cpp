#include "stats/penalised.hpp"

namespace ridgeback::stats {

using namespace engine;

CovariateSpan covariate_span(const Decomposition& decomposition) {
  const System& system = decomposition.system;
  const Backend& backend = system.backend();
  const Index count = decomposition.spectrum.unpenalised;
  if (count == 0) return {MatrixXd(system.rows.terms, 0), MatrixXd(system.rows.terms, 0)};
  if (system.wide())
    return {backend.download(system.covariates.solver),
            backend.download(system.covariates.overlaps)};
  const MatrixView solver = decomposition.spectrum.basis.middle_cols(0, count);
  const MatrixXd gram = backend.download(system.gram).selfadjointView<Eigen::Lower>();
  return {backend.download(solver), backend.download(backend.product(backend.clone(gram), solver))};
}

MatrixXd penalised_directions(const Decomposition& decomposition) {
  const System& system = decomposition.system;
  const Spectrum& spectrum = decomposition.spectrum;
  const Index first = spectrum.unpenalised, count = spectrum.rank - first;
  if (count == 0) return MatrixXd::Zero(system.rows.terms, 0);
  if (first == 0) return decomposition.directions();
  if (system.wide()) {
    const Array images = terms_from_rows(system, spectrum.basis.middle_cols(first, count), false);
    return system.backend().download(images) *
           spectrum.values.segment(first, count).cwiseSqrt().cwiseInverse().asDiagonal();
  }
  MatrixXd directions = decomposition.directions().rightCols(count);
  directions(system.covariate_terms, Eigen::indexing::all).setZero();
  return directions;
}

}  // namespace ridgeback::stats
