#include "solvers/direct/factors/projection.hpp"

namespace ridgeback::engine {

Array project_targets(const System& system, const MatrixView& basis, Scalar scalar) {
  const Backend& backend = system.backend();
  const Index order = system.order(), targets = system.rows.targets;
  Reader slab_reader(system.rows);
  if (system.wide() && basis.rows == 0) {
    Array right = backend.matrix(order, targets);
    system.read_targets(slab_reader, {0, order}, {0, targets}, right);
    return right;
  }
  Array projections = backend.zeros(basis.rows == 0 ? order : basis.cols, targets, scalar);
  const linalg::Granularity grain = backend.granularity(order);
  const Index slab =
      std::max<Index>(std::min(grain.slab_bytes / (8 * order), 20 * grain.tile_rows), 960);
  // On the processor a tile of Y is packed and multiplied within the cache.
  const Index tile_bytes = grain.slab_bytes / (backend.device() == Device::cpu ? 64 : 2);
  Scratch packed, rotated, rounded;
  std::vector<Reader> readers(backend.workers(), Reader(system.rows));
  std::vector<Scratch> scratch(backend.workers());
  Pass(backend, system.wide() ? order : system.rows.rows, slab, 1).run([&](Range block, int) {
    // Rotating the rows first keeps the product with Y well conditioned, so that float will do.
    MatrixView u = system.wide() ? basis.middle_rows(block.first, block.size)
                                 : system.room_for(packed, block.size, float64);
    if (!system.wide()) system.read(slab_reader, block, u);
    if (!system.wide() && basis.rows > 0) {
      const MatrixView a = std::exchange(u, rotated.get(backend, block.size, basis.cols));
      backend.multiply(a, basis, u, false);
    }
    if (scalar == float32) {
      const MatrixView exact = std::exchange(u, rounded.get(backend, u.rows, u.cols, float32));
      backend.copy(exact, u);
    }
    const Index tile =
        std::max({tile_bytes / (8 * block.size), std::min<Index>(order, 512), Index{48}});
    Pass(backend, targets, tile).run([&](Range some, int worker) {
      const MatrixView y =
          scratch[worker].get(backend, block.size, some.size, scalar, system.rows.target_order);
      system.read_targets(readers[worker], block, some, y);
      backend.multiply(u.transposed(), y, projections.middle_cols(some.first, some.size), true);
    });
  });
  return projections;
}

Array right_sides(const System& system) {
  return system.plan.few_targets ? system.right : project_targets(system, {}, float64);
}

}  // namespace ridgeback::engine
