// ridgeback/result.hpp, and the headers that it includes, in Python.

#include "ridgeback/result.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include "bindings.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::python {
namespace {

/// What a table's `__arrow_c_stream__` returned, or files, or a summary.
using Rows = std::variant<nb::capsule, std::vector<std::filesystem::path>, TableSummary>;

Dataset files_of([[maybe_unused]] const std::vector<std::filesystem::path>& paths) {
#ifdef RIDGEBACK_READERS
  return Dataset::files({paths.begin(), paths.end()});
#else
  throw InvalidInput("this build of Ridgeback has no file readers\nhint: give a data frame, or ",
                     "use the package that ./dev builds");
#endif
}

/// Does work(dataset, caller) without the GIL, which a stream's callbacks take by themselves.
template <class Work>
auto on_rows(const Rows& rows, const Work& work) {
  void* stream = nullptr;
  if (const auto* capsule = std::get_if<nb::capsule>(&rows)) {
    stream = PyCapsule_GetPointer(capsule->ptr(), "arrow_array_stream");
    if (stream == nullptr) throw nb::python_error();
  }
  return without_gil([&] {
    return work(stream != nullptr   ? Dataset(static_cast<ArrowArrayStream*>(stream))
                : rows.index() == 1 ? files_of(std::get<1>(rows))
                                    : Dataset(std::get<TableSummary>(rows)),
                Caller{.interrupted = execution().interrupted});
  });
}

/// A Spec or a Query with these keywords, whose values have their fields' types.
template <class Settings>
Settings filled(std::vector<Option> (*options_of)(Settings&), const nb::dict& keywords) {
  Settings settings;
  for (const Option& option : options_of(settings)) {
    const nb::str keyword(option.keyword().c_str());
    if (!keywords.contains(keyword)) continue;
    std::visit([&]<class Field>(Field* field) { *field = nb::cast<Field>(keywords[keyword]); },
               option.field);
  }
  return settings;
}

/// Each option's keyword, the position of its type in Option::Field, and the rest of it.
using Declared = std::tuple<std::string, std::string_view, std::size_t, std::string_view,
                            std::vector<std::string>, std::string_view, std::string_view>;

std::vector<Declared> declared(std::string_view command) {
  Spec spec;
  Query query;
  std::vector<Declared> all;
  for (const Option& one : command == "fit"         ? fit_options(spec)
                           : command == "summarize" ? summarize_options(spec)
                           : command == "predict"   ? predict_options(query)
                                                    : score_options(query)) {
    all.emplace_back(one.keyword(), one.name, one.field.index(), one.placeholder, one.choices,
                     one.help, one.section);
  }
  return all;
}

template <class Answer>
auto on_training_rows(Answer (Result::*method)()) {
  return [method](Result& result) { return without_gil([&] { return (result.*method)(); }); };
}

void bind_models(nb::module_& module) {
  nb::class_<Figures>(module, "Figures")
      .def_ro("names", &Figures::names)
      .def_rw("values", &Figures::values)
      .def_ro("classes", &Figures::classes)
      .def_ro("rows", &Figures::rows)
      .def_ro("notes", &Figures::notes);
  nb::class_<TableModel>(module, "TableModel")
      .def(nb::init<Model>())
      .def_ro("model", &TableModel::model)
      .def_rw("name", &TableModel::name)
      .def_ro("classifier", &TableModel::classifier)
      .def_static("load", released(&TableModel::load))
      .def("save", released(&TableModel::save))
      .def("text", released(&TableModel::text))
      .def("json", released(&TableModel::json))
      .def("predict",
           [](const TableModel& model, const Rows& rows, const nb::dict& keywords) {
             const Query query = filled(predict_options, keywords);
             return on_rows(rows, [&](Dataset data, const Caller& caller) {
               return model.predict(std::move(data), query, caller);
             });
           })
      .def("design",
           [](const TableModel& model, const Rows& rows, const nb::dict& keywords) {
             const Query query = filled(predict_options, keywords);
             return on_rows(rows, [&](Dataset data, const Caller& caller) {
               return model.design(std::move(data), query.input, caller);
             });
           })
      .def("score", [](const TableModel& model, const Rows& rows, const nb::dict& keywords) {
        const Query query = filled(score_options, keywords);
        return on_rows(rows, [&](Dataset data, const Caller& caller) {
          const TestScores scores = score({model}, std::move(data), query, caller);
          return std::tuple(scores.json(), scores.notes);
        });
      });
}

void bind_summaries(nb::module_& module) {
  nb::class_<TableSummary>(module, "TableSummary")
      .def_static("of",
                  [](const Rows& rows, const nb::dict& keywords) {
                    const Spec spec = filled(summarize_options, keywords);
                    return on_rows(rows, [&](Dataset data, const Caller& caller) {
                      return TableSummary(std::move(data), spec, caller);
                    });
                  })
      .def_static("load",
                  [](const std::filesystem::path& file) {
                    return without_gil([&] { return TableSummary::load({file}); });
                  })
      .def("merged", released(&TableSummary::merged))
      .def("save", released(&TableSummary::save));
}

}  // namespace

void bind_result(nb::module_& module) {
  module.def("options", declared);
  module.def("with_keywords", with_keywords);
  module.def("conflicts", [] {
    using Facts = std::vector<std::string_view>;
    std::vector<std::tuple<Facts, Facts, std::string_view>> all;
    for (const auto& [these, those, reason] : conflicts()) all.emplace_back(these, those, reason);
    return all;
  });
  module.def("check_for_summary",
             [](const nb::dict& keywords) { TableSummary::check(filled(fit_options, keywords)); });
  module.def("target_of", target_of);
  bind_summaries(module);
  bind_models(module);
  nb::class_<Result>(module, "Result")
      .def_prop_ro("model", [](const Result& result) { return result.model(); })
      .def_prop_ro("rows", [](const Result& result) { return result.fit().rows; })
      .def_prop_ro("held_out_errors", [](const Result& result) { return result.held_out_errors(); })
      .def_prop_ro("leaks", &Result::leaks)
      .def_prop_ro("notes", &Result::notes)
      .def_prop_ro("warnings", &Result::warnings)
      .def("text", released(&Result::text))
      .def("json", released(&Result::json))
      .def("held_out", on_training_rows(&Result::held_out))
      .def("influence", on_training_rows(&Result::influence))
      .def("importance",
           [](Result& result) {
             std::vector<std::vector<std::tuple<std::string, double, double>>> all;
             for (const auto& target : without_gil([&] { return result.importance(); })) {
               all.emplace_back();
               for (const auto& [column, rise, error] : target)
                 all.back().emplace_back(column, rise, error);
             }
             return all;
           })
      .def("design", on_training_rows(&Result::design))
      .def("with_intervals", on_training_rows(&Result::with_intervals))
      .def("report", on_training_rows(&Result::report))
      .def(
          "regression_tables",
          [](Result& result, const std::string& cov, std::optional<double> level) {
            return without_gil([&] { return result.regression_tables(cov, level).json(); });
          },
          "cov"_a, "level"_a.none());
  module.def("fit_table", [](const Rows& rows, const nb::dict& keywords) {
    const Spec spec = filled(fit_options, keywords);
    return on_rows(rows, [&](Dataset data, const Caller& caller) {
      return fit(std::move(data), spec, caller);
    });
  });
}

}  // namespace ridgeback::python
