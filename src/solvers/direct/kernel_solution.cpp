#include "solvers/direct/kernel_solution.hpp"

namespace ridgeback::engine {

void add_null_part(const Decomposition& decomposition, const VectorXd& alphas,
                   const linalg::Output& z) {
  const Backend& backend = decomposition.backend();
  const Index rank = decomposition.spectrum.rank, count = z.rows - rank;
  if (count == 0) return;
  const VectorXd inverses = alphas.unaryExpr(
      [&](double alpha) { return outweighs_noise(decomposition.system, alpha) ? 1 / alpha : 0; });
  const Array scales = backend.clone(inverses);
  const Array scaled = backend.matrix(count, z.cols, z.scalar);
  backend.transform(decomposition.projections.middle_rows(rank, count),
                    {.column_scale = doubles(scales)}, scaled);
  const Array& basis =
      z.scalar == float64 ? decomposition.spectrum.basis : decomposition.working_basis;
  backend.multiply(basis.middle_cols(rank, count), scaled, z, true);
}

double least_sound_alpha(const Decomposition& decomposition) {
  const System& system = decomposition.system;
  const auto is_sound = [&](double alpha) {
    const VectorXd filter = (decomposition.spectrum.values.array() + alpha).square().inverse();
    const Array there = system.backend().clone(filter);
    const VectorXd squares =
        column_sums(system.backend(), decomposition.projections, doubles(there)).col(1);
    return !(prediction_error(system, squares) > promise(system.rows.scalar).validation);
  };
  double alpha = 1e3 * system.kernel_noise;
  while (!is_sound(alpha)) alpha *= 2;
  return alpha * system.alpha_unit;
}

}  // namespace ridgeback::engine
