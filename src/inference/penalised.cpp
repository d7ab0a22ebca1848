#include "inference/penalised.hpp"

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

}  // namespace ridgeback::stats
