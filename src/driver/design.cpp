#include "driver/design.hpp"

#include "data/memory.hpp"
#include "job/names.hpp"
#include "system/rows.hpp"
#include "terms/maps/mapped_rows.hpp"

namespace ridgeback::driver {

Figures terms_of(const Model& model, const Design& x, const Execution& execution) {
  Figures figures{term_names(model)};
  const Index terms = std::ssize(figures.names);
  data::require_memory(8 * double(x.rows) * double(terms), "the design matrix",
                       "ask for that of fewer rows");
  figures.values.resize(x.rows, terms);
  if (figures.values.size() == 0) return figures;
  const auto backend = linalg::make_backend({.threads = execution.threads}, 0);
  const engine::Rows rows(
      backend, features::term_rows(data::array_rows({.x = x}), model.degree, model.map, backend));
  engine::Reader reader(rows);
  const Index block = features::block_rows(*backend, terms);
  for (Index first = 0; first < x.rows; first += block) {
    const Index count = std::min(block, x.rows - first);
    backend->copy(reader.read(data::Part::terms, {first, count}, {0, terms}),
                  figures.values.middleRows(first, count));
  }
  return figures;
}

}  // namespace ridgeback::driver
