#include "solvers/direct/factors/residual_products.hpp"

#include "system/gram_sum.hpp"
#include "system/split.hpp"

namespace ridgeback::engine {

MatrixXd residual_products(const System& system, const MatrixXd& recipe, const Packing* terms) {
  const Backend& backend = system.backend();
  const Index order = recipe.rows(), count = recipe.cols();
  const Array there = backend.clone(recipe);
  const Pass pass = system.pass((order + count) * count * 8);
  const std::vector<Array> sums = zeros_for(pass, backend, order + count, count);
  std::vector<Reader> readers(pass.workers(), Reader(system.rows));
  std::vector<Scratch> blocks(pass.workers()), residuals(pass.workers());
  const std::vector<Array> moments = zeros_for(pass, backend, count, 3);
  // The rounding of the columns' means leaves Z a mean, which would pass for a direction.
  const auto recentred = [&](MatrixXd products) {
    if (system.wide() || !system.objective.fit_intercept) return products;
    const VectorXd totals = backend.download(add_up(backend, moments)).col(0);
    for (Index k = 0; k < count; ++k)
      products.col(k).tail(count) -= totals * (totals[k] / system.rows.total_weight);
    return products;
  };
  if (can_split(system)) {
    const SplitFactor factor(system, there, float64);
    std::vector<SplitRows> rows(pass.workers(), SplitRows(system));
    pass.run([&](Range block, int worker) {
      rows[worker].load(readers[worker], block);
      const MatrixView z = rows[worker].times(factor, {0, block.size}, residuals[worker]);
      const MatrixView weighted =
          blocks[worker].get(backend, z.rows, count, float64, linalg::Order::row_major);
      backend.transform(z, {.row_scale = readers[worker].weights(block)}, weighted);
      rows[worker].add_transposed(weighted);
      backend.add_moments(weighted, moments_into(moments[worker], nullptr));
      backend.multiply(z.transposed(), weighted, sums[worker].middle_rows(order, count), true);
    });
    MatrixXd products = backend.download(add_up(backend, sums));
    for (SplitRows& own : rows) products.topRows(order) += own.take_sums(count);
    return recentred(std::move(products));
  }
  pass.run([&](Range block, int worker) {
    const MatrixView a = system.room_for(blocks[worker], block.size, float64);
    const MatrixView z = residuals[worker].get(backend, block.size, count);
    system.read(readers[worker], block, a, terms);
    backend.multiply(a, there, z, false);
    backend.multiply(a.transposed(), z, sums[worker].middle_rows(0, order), true);
    backend.multiply(z.transposed(), z, sums[worker].middle_rows(order, count), true);
    if (!system.wide())
      backend.add_moments(z, moments_into(moments[worker], readers[worker].root_weights(block)));
  });
  return recentred(backend.download(add_up(backend, sums)));
}

}  // namespace ridgeback::engine
