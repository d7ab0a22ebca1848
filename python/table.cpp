// ridgeback/table.hpp in Python.

#include "ridgeback/table.hpp"

#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "job/model_input.hpp"
#include "job/names.hpp"
#include "table.hpp"
#include "table/encoding.hpp"

namespace ridgeback::python {

ArrowArrayStream* stream_in(const nb::capsule& capsule) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
  if (stream == nullptr) throw nb::python_error();
  return static_cast<ArrowArrayStream*>(stream);
}

void bind_table(nb::module_& module) {
  nb::enum_<Missing>(module, "Missing")
      .value("fill", Missing::fill)
      .value("drop", Missing::drop)
      .value("error", Missing::error);
  nb::class_<CellOptions>(module, "CellOptions")
      .def(nb::init<std::vector<std::string>, Missing, std::optional<bool>>(), "na"_a, "missing"_a,
           "day_first"_a.none());
  nb::class_<TableOptions>(module, "TableOptions")
      .def(nb::init<>())
      .def_rw("targets", &TableOptions::targets)
      .def_rw("features", &TableOptions::features)
      .def_rw("ignored", &TableOptions::ignored)
      .def_rw("categorical", &TableOptions::categorical)
      .def_rw("weights", &TableOptions::weights)
      .def_rw("cells", &TableOptions::cells)
      .def_rw("memory", &TableOptions::memory);

  nb::class_<FormulaOptions>(module, "FormulaOptions")
      .def(nb::init<std::string, bool, std::uint64_t>(), "text"_a, "is_automatic"_a, "seed"_a);

  nb::class_<TableFit>(module, "TableFit")
      .def_prop_ro("model", [](const TableFit& fit) { return fit.fit().model; })
      .def_prop_ro("rows", [](const TableFit& fit) { return fit.fit().rows; })
      .def_prop_ro("held_out_errors", [](const TableFit& fit) { return fit.held_out_errors(); })
      .def_prop_ro("summary", &TableFit::summary)
      .def_prop_ro("leaks", &TableFit::leaks)
      .def_prop_ro("warnings", &TableFit::warnings)
      .def("report", [](const TableFit& fit) { return without_gil([&] { return fit.report(); }); });
  module.def("fit_table", [](const nb::capsule& capsule, const TableOptions& columns,
                             bool fit_intercept, bool standardize, std::vector<double> penalties,
                             bool are_alphas, const FormulaOptions& formula) {
    Options options{.objective = {fit_intercept, standardize}, .execution = execution()};
    Penalties& given = penalties.size() == 1 ? options.penalty : options.tuning.grid;
    given = {are_alphas ? Penalties::Unit::alpha : Penalties::Unit::lambda, std::move(penalties)};
    ArrowArrayStream* stream = stream_in(capsule);
    return without_gil([&] { return TableFit(stream, columns, options, formula); });
  });
  module.def("predict_table",
             [](const Model& model, const nb::capsule& capsule, const CellOptions& options) {
               ArrowArrayStream* stream = stream_in(capsule);
               TablePredictions found =
                   without_gil([&] { return predict(model, stream, options, execution()); });
               return std::pair(std::move(found.values), std::move(found.notes));
             });
  module.def("explain_table",
             [](const Model& model, const nb::capsule& capsule, const CellOptions& options) {
               ArrowArrayStream* stream = stream_in(capsule);
               TablePredictions found =
                   without_gil([&] { return explain(model, stream, options, execution()); });
               return nb::make_tuple(found.names, std::move(found.values), found.notes);
             });
  module.def("formula_of", formula_of);
  module.def("effects_of", [](const Model& model) {
    nb::list effects;
    for (const Effect& effect : effects_of(model))
      effects.append(nb::make_tuple(effect.name, effect.columns, effect.share, effect.deviation,
                                    effect.degrees_of_freedom));
    return effects;
  });
  module.def("draw_effects", [](const Model& model) { return draw_effects(model); });
  module.def("has_encoding", [](const Model& model) { return model.encoding != nullptr; });
  module.def("takes_arrays",
             [](const Model& model) { return !model.encoding || model.encoding->is_identity(); });
  module.def("column_names", job::column_names);
  module.def("term_names", job::term_names);
}

}  // namespace ridgeback::python
