// ridgeback/table.hpp in Python.

#include "ridgeback/table.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "formula/record.hpp"
#include "job/formula_summary.hpp"
#include "job/model_input.hpp"
#include "job/names.hpp"
#include "table/encoding.hpp"

namespace ridgeback::python {
namespace {

/// What a table's `__arrow_c_stream__` returned. The capsule keeps the struct, but not its content.
ArrowArrayStream* stream_in(const nb::capsule& capsule) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
  if (stream == nullptr) throw nb::python_error();
  return static_cast<ArrowArrayStream*>(stream);
}

/// Binds `work` as a function of a model, a table's capsule and the cells' options.
auto on_table(TablePredictions (*work)(const Model&, ArrowArrayStream*, const CellOptions&,
                                       const Execution&)) {
  return [work](const Model& model, const nb::capsule& capsule, const CellOptions& options) {
    ArrowArrayStream* stream = stream_in(capsule);
    return without_gil([&] { return work(model, stream, options, execution()); });
  };
}

}  // namespace

void bind_table(nb::module_& module) {
  nb::enum_<Missing>(module, "Missing")
      .value("fill", Missing::fill)
      .value("drop", Missing::drop)
      .value("error", Missing::error);
  nb::class_<CellOptions>(module, "CellOptions")
      .def(nb::init<std::vector<std::string>, Missing, std::optional<bool>>(), "na"_a, "missing"_a,
           "day_first"_a.none())
      .def_rw("read", &CellOptions::read);
  nb::class_<TableOptions>(module, "TableOptions")
      .def(nb::init<>())
      .def_rw("targets", &TableOptions::targets)
      .def_rw("features", &TableOptions::features)
      .def_rw("ignored", &TableOptions::ignored)
      .def_rw("categorical", &TableOptions::categorical)
      .def_rw("weights", &TableOptions::weights)
      .def_rw("cells", &TableOptions::cells)
      .def_rw("keep_totals", &TableOptions::keep_totals)
      .def_rw("memory", &TableOptions::memory);

  nb::class_<FormulaOptions>(module, "FormulaOptions")
      .def(nb::init<std::string, bool, std::uint64_t>(), "text"_a, "is_automatic"_a, "seed"_a);

  nb::class_<TableFit>(module, "TableFit")
      .def_prop_ro("model", [](const TableFit& fit) { return fit.fit().model; })
      .def_prop_ro("rows", [](const TableFit& fit) { return fit.fit().rows; })
      .def_prop_ro("held_out_errors", [](const TableFit& fit) { return fit.held_out_errors(); })
      .def_prop_ro("summary", released(&TableFit::summary))
      .def_prop_ro("leaks", &TableFit::leaks)
      .def_prop_ro("warnings", &TableFit::warnings)
      .def("report", released(&TableFit::report));
  module.def("fit_table", [](const nb::capsule& capsule, const TableOptions& columns,
                             bool fit_intercept, bool standardize, std::vector<double> penalties,
                             bool are_alphas, const FormulaOptions& formula) {
    Options options{.objective = {fit_intercept, standardize}, .execution = execution()};
    Penalties& given = penalties.size() == 1 ? options.penalty : options.tuning.grid;
    given = {are_alphas ? Penalties::Unit::alpha : Penalties::Unit::lambda, std::move(penalties)};
    ArrowArrayStream* stream = stream_in(capsule);
    return without_gil([&] { return TableFit(stream, columns, options, formula); });
  });
  nb::class_<TablePredictions>(module, "TablePredictions")
      .def_rw("values", &TablePredictions::values)
      .def_ro("notes", &TablePredictions::notes)
      .def_ro("names", &TablePredictions::names);
  module.def("predict_table", on_table(predict));
  module.def("explain_table", on_table(explain));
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
