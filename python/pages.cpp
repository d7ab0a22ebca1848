// ridgeback/chart.hpp and ridgeback/diagnosis.hpp in Python.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "ridgeback/diagnosis.hpp"
#include "ridgeback/front_end.hpp"

namespace ridgeback::python {

namespace {

using Packed = std::pair<Eigen::MatrixXd, Index>;
using Risks = std::pair<Packed, Packed>;

/// The rows of noise, bias, variance and new rows in one array, which a tiny fit can afford; and
/// the spare rows.
Packed packed(const RiskEstimate& estimate) {
  Eigen::MatrixXd table(1 + 3 * estimate.bias.rows(), estimate.noise.size());
  table << estimate.noise.transpose(), estimate.bias, estimate.variance, estimate.new_rows;
  return {table, estimate.spare_rows};
}

/// At the model's penalty, and along the others.
Risks risks_of(const Path& path, const Fit& fit, const Eigen::VectorXd& lambdas) {
  if (fit.selection) {
    const FitWithRisk found = with_risk(path, fit);
    return {packed(found.risk), packed(found.risk_curve)};
  }
  return {packed(estimate_risk(path, fit.model)), packed(estimate_risk(path, lambdas))};
}

}  // namespace

void bind_pages(nb::module_& module) {
  nb::class_<Chart>(module, "Chart")
      .def("svg", [](const Chart& chart) { return to_svg(chart); })
      .def("json", [](const Chart& chart) { return to_json(chart); });
  nb::class_<Section>(module, "Section")
      .def_ro("findings", &Section::findings)
      .def_ro("charts", &Section::charts);
  nb::class_<Page>(module, "Page")
      .def_ro("sections", &Page::sections)
      .def("html", to_html)
      .def("text", to_text);
  module.def(
      "estimate_risk",
      [](const Path& path, const Eigen::VectorXd& lambdas, std::optional<double> noise) {
        return without_gil([&] { return packed(estimate_risk(path, lambdas, noise)); });
      },
      "path"_a, "lambdas"_a, "noise"_a.none());
  module.def("estimate_risks", released(risks_of));
  module.def("tune", [](const Input& data, const Objective& objective, Tuning& tuning) {
    FitWithRisk found = without_gil([&] {
      return tune_with_risk(data, {.objective = objective,
                                   .tuning = std::move(tuning),
                                   .execution = execution(data.device)});
    });
    std::optional<Risks> risks;
    if (found.risk.noise.size() > 0) risks = {packed(found.risk), packed(found.risk_curve)};
    return std::tuple(std::move(found.fit), std::move(risks), std::move(found.shares));
  });
  module.def("dominant_error",
             [](double noise, double bias, double variance, Index spare_rows, double new_rows) {
               return dominant_error(noise, bias, variance, spare_rows, "", new_rows);
             });
  module.def("diagnose", [](const Path& path, const Data& data, const Fit& fit,
                            std::vector<std::string> terms, std::vector<std::string> targets) {
    const Labels labels{.terms = std::move(terms), .targets = std::move(targets)};
    return without_gil([&] { return diagnose(path, data, fit, labels, execution()); });
  });
  module.def("validation_chart", report::validation_chart);
  module.def("risk_chart", report::risk_chart);
  module.def("write_whole", [](const std::filesystem::path& file, const std::string& content) {
    run_without_gil([&] { store::write_whole(file, content); });
  });
}

}  // namespace ridgeback::python
