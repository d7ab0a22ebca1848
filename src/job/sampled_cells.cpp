#include "job/sampled_cells.hpp"

#include <algorithm>

namespace ridgeback::job {

Eigen::MatrixXd sampled_cells(const data::RowSource& cells, data::Part part, Index columns) {
  const data::RowSource::Shape shape = cells.shape();
  const Index rows = std::min<Index>(shape.rows, shape.terms > 1000 ? 64 : 256);
  const Index runs = shape.rows > rows ? 8 : 1, run = rows / runs;
  Eigen::MatrixXd sample(rows, columns);
  data::Buffers buffers;
  for (Index k = 0; k < runs; ++k) {
    const linalg::Range some{shape.rows / runs * k, run};
    linalg::plain_backend(Device::cpu)
        .copy(part == data::Part::terms ? cells.terms(some, {0, columns}, buffers).high
                                        : cells.targets(some, {0, columns}, buffers),
              sample.middleRows(k * run, run));
  }
  return sample;
}

}  // namespace ridgeback::job
