// What a model of a table tells of itself, in Python.

#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "job/model_input.hpp"
#include "job/names.hpp"
#include "ridgeback/formula.hpp"
#include "table/encoding.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback::python {

void bind_table(nb::module_& module) {
  module.def("formula_of", formula_of);
  module.def("has_own_penalties", job::has_own_penalties);
  // A formula's response as plain values, which can be pickled.
  using Response = std::tuple<std::string, double, double, double>;
  module.def("response_of", [](const Model& model) -> std::optional<Response> {
    if (!model.encoding || !model.encoding->record) return {};
    const formula::Response& response = model.encoding->record->response;
    if (response.transform == formula::Transform::none && !response.is_guarded()) return {};
    return Response{response.transform.name(), response.correction, response.lowest,
                    response.highest};
  });
  module.def("respond", [](const Response& response, const MatrixView& sums) {
    const auto& [transform, correction, lowest, highest] = response;
    const formula::Response respond{formula::Transform::named(transform), correction, lowest,
                                    highest};
    return respond(Eigen::VectorXd(sums.to_eigen()));
  });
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
  module.def("takes_arrays",
             [](const Model& model) { return !model.encoding || model.encoding->is_identity(); });
  module.def("column_names", nb::overload_cast<const Model&>(job::column_names));
  module.def("term_names", job::term_names);
}

}  // namespace ridgeback::python
