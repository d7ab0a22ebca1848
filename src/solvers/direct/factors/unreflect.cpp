#include "solvers/direct/factors/unreflect.hpp"

#include <cmath>

namespace ridgeback::engine {

void unreflect(const System& system, const linalg::Output& vectors) {
  if (!system.objective.fit_intercept) return;
  const Backend& backend = system.backend();
  const Index order = system.order();
  const VectorXd q = system.host_roots() / std::sqrt(system.rows.total_weight);
  VectorXd mirror = -q / (1 + q[order]);
  mirror[order] = -1;
  const Array along = backend.product(vectors.middle_rows(0, order).transposed(),
                                      backend.clone(q.head(order), vectors.scalar));
  backend.multiply(backend.clone(mirror, vectors.scalar), along.transposed(), vectors, true);
}

}  // namespace ridgeback::engine
