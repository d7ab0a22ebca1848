#include "inference/inverse_root.hpp"

#include <cmath>

#include "inference/design_blocks.hpp"
#include "inference/penalised.hpp"
#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"
#include "system/gram_sum.hpp"
#include "system/split.hpp"
#include "validation/leave_one_out/rows_basis.hpp"

namespace ridgeback::stats {

InverseRoot::InverseRoot(const Decomposition& decomposition, double alpha)
    : alpha(alpha), error(decomposition.spectrum.error(alpha)), system_(&decomposition.system) {
  const Spectrum& spectrum = decomposition.spectrum;
  const Rows& rows = system_->rows;
  const Index rank = spectrum.rank, size = rank + Index{system_->objective.fit_intercept};
  const auto e = spectrum.values.head(rank).array();
  high.setZero(rows.terms + 1, size);
  if (size > rank) high(0, 0) = 1 / std::sqrt(rows.total_weight);
  VectorXd kept = VectorXd::Ones(size), lost = VectorXd::Zero(size);
  kept.tail(rank) = e / (e + alpha);
  lost.tail(rank) = alpha / (e + alpha);
  gram = kept.asDiagonal();
  if (rank == 0) return;
  const Index penalised = rank - spectrum.unpenalised;
  MatrixXd slopes = system_->term_metric.asDiagonal() * penalised_directions(decomposition) *
                    (e.tail(penalised) + alpha).rsqrt().matrix().asDiagonal();
  if (spectrum.unpenalised > 0) {
    // The covariates take out what the other terms put in their span.
    const auto [solver, overlaps] = covariate_span(decomposition);
    slopes -= linalg::product(solver, linalg::product(overlaps.transpose(), slopes));
    high.block(1, size - rank, rows.terms, spectrum.unpenalised) = solver;
  }
  high.bottomRightCorner(rows.terms, penalised) = slopes;
  // A product with S cancels by the root of the condition number.
  const Refinement refinement =
      refinement_for(rows, error, std::sqrt(spectrum.condition(alpha)), alpha == 0);
  // Standard errors need fewer digits than coefficients, and measuring makes sparse rows dense.
  measured = refinement != Refinement::none &&
             !(error <= promise(rows.scalar).validation && has_few_entries(*system_));
  extended = measured && refinement == Refinement::extended;
  if (measured) correct(lost);
}

/// AS is nearly orthonormal, so its Gram matrix can be factored without loss: with
/// LLᵀ = Sᵀ(AᵀWA + penalty)S, the better root is SL⁻ᵀ.
void InverseRoot::correct(const VectorXd& penalty) {
  const Backend& backend = system_->backend();
  const Index size = directions();
  if (extended) low.setZero(high.rows(), size);
  const OwnedPair there{backend.clone(high), backend.clone(low)};
  const DesignBlocks blocks(*system_, *system_->rows.source, 0, extended, 8 * size * size);
  GramSum sum(backend, size, float64, blocks.pass().workers());
  blocks.run([&](DesignBlocks::Block& block, int worker) {
    const MatrixView u = block.rotated(there.view());
    backend.transform(u, {.row_scale = block.reader.root_weights(block.rows)}, u);
    sum.add(u, worker, block.upcoming);
  });
  gram = backend.download(sum.total()).selfadjointView<Eigen::Lower>();

  const Backend& host = linalg::plain_backend(Device::cpu);
  MatrixXd factor = gram, inverse = MatrixXd::Identity(size, size);
  factor.diagonal() += penalty;
  if (!host.cholesky(factor)) {
    throw InvalidInput("the terms are too nearly dependent for standard errors; raise the ",
                       "penalty or drop a term");
  }
  {
    const linalg::LapackThreads scope(size, backend.workers());
    linalg::blas::solve_lower(factor, true, inverse);
  }
  const int threads = backend.workers();
  gram = linalg::product(inverse.transpose(), linalg::product(gram, inverse, threads), threads);
  if (extended) {
    const MatrixXd start = std::exchange(high, low), no_low = low;
    const MatrixXd no_low_inverse = MatrixXd::Zero(size, size);
    host.multiply_extended({start, no_low}, {inverse, no_low_inverse}, {high, low});
  } else {
    high = linalg::product(high, inverse, threads);
  }
  error = extended ? gram_noise(float64) : std::min(error, promise(float64).coefficients);
}

MatrixXd InverseRoot::uncentred() const {
  using linalg::Extended;
  const Columns& x = system_->x;
  MatrixXd result = high;
  for (Index k = 0; k < directions(); ++k) {
    const auto entry = [&](Index j) { return Extended{high(j, k), extended ? low(j, k) : 0}; };
    Extended sum = entry(0);
    for (Index j = 0; j < x.unit.size(); ++j) {
      sum =
          sum + linalg::exact_sum(-x.shift[j] / x.unit[j], -x.offset[j] / x.unit[j]) * entry(j + 1);
    }
    result(0, k) = normalised(sum).high;
  }
  return result;
}

}  // namespace ridgeback::stats
