#include "data/finite.hpp"

#include <cmath>

#include "ridgeback/error.hpp"

namespace ridgeback::data {

void require_finite(const RowSource& source, Part part, Range rows) {
  const Range cols{0, part == Part::terms ? source.shape().terms : source.shape().targets};
  const Index step = 1 + (Index{1} << 20) / cols.size;
  Buffers buffers;
  for (Index first = rows.first; first < rows.first + rows.size; first += step) {
    const Range some{first, std::min(step, rows.first + rows.size - first)};
    const Eigen::MatrixXd block = (part == Part::terms ? source.terms(some, cols, buffers).high
                                                       : source.targets(some, cols, buffers))
                                      .to_eigen();
    if (block.allFinite()) continue;
    for (Index cell = 0; cell < block.size(); ++cell) {
      const Index i = cell / cols.size, j = cell % cols.size;
      if (std::isfinite(block(i, j))) continue;
      const std::string name = part == Part::terms
                                   ? source.name_term(first + i, j)
                                   : "y[" + std::to_string(source.original_row(first + i)) +
                                         (cols.size > 1 ? ", " + std::to_string(j) : "") + "]";
      if (name.back() != ']') {
        throw InvalidInput(name, " overflows to infinity; rescale the column or lower the degree");
      }
      throw InvalidInput(name, " is ", std::isnan(block(i, j)) ? "NaN" : "infinity",
                         " (counting from 0); drop that row or fill in the value");
    }
  }
}

}  // namespace ridgeback::data
