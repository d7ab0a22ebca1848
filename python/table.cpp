// What a model of a table tells of itself, in Python.

#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "ridgeback/formula.hpp"

namespace ridgeback::python {

void bind_table(nb::module_& module) {
  module.def("formula_of", formula_of);
  module.def("has_own_penalties", has_own_penalties);
  module.def("response_of", response_of);
  module.def("respond", respond);
  module.def("effects_of", [](const Model& model) {
    nb::list effects;
    for (const Effect& effect : effects_of(model))
      effects.append(nb::make_tuple(effect.name, effect.columns, effect.share, effect.deviation,
                                    effect.degrees_of_freedom));
    return effects;
  });
  module.def("draw_effects",
             [](const Model& model) { return without_gil([&] { return draw_effects(model); }); });
  module.def("has_encoding", [](const Model& model) { return model.encoding != nullptr; });
  module.def("takes_arrays", takes_arrays);
  module.def("column_names", column_names);
  module.def("term_names", term_names);
}

}  // namespace ridgeback::python
