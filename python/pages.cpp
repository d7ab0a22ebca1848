// ridgeback/chart.hpp and ridgeback/diagnosis.hpp in Python.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "diagnosis/fit_charts.hpp"
#include "ridgeback/diagnosis.hpp"
#include "solvers/iterate.hpp"
#include "store/atomic_file.hpp"
#include "system/input.hpp"
#include "validation/tuning.hpp"

namespace ridgeback::python {

namespace {

using Packed = std::pair<Eigen::MatrixXd, Index>;
using Risks = std::pair<Packed, Packed>;

/// The rows of noise, bias and variance in one array, which a tiny fit can afford; and the spare
/// rows.
Packed packed(const RiskEstimate& estimate) {
  Eigen::MatrixXd table(1 + 2 * estimate.bias.rows(), estimate.noise.size());
  table << estimate.noise.transpose(), estimate.bias, estimate.variance;
  return {table, estimate.spare_rows};
}

/// At the model's penalty, and along the others.
Risks risks_of(const Path& path, const Fit& fit, const Eigen::VectorXd& lambdas) {
  return {packed(estimate_risk(path, fit.model)), packed(estimate_risk(path, lambdas))};
}

/// What wide data of full rank leave of the risks, having no row to spare for σ².
Risks unknown_risks(const Fit& fit, Index penalties) {
  const auto table = [&](Index count) {
    return Packed{Eigen::MatrixXd::Constant(1 + 2 * count, fit.model.alphas.size(), NAN), 0};
  };
  return {table(1), table(penalties)};
}

/// The tuned fit and its risks. These are left out after an iteration or folds, for so many
/// targets that they would cost as much as the fit, and where they alone would need a spectrum.
std::pair<Fit, std::optional<Risks>> tune(const Data& data, const Options& options) {
  constexpr Index most_targets = 64;
  if (data.y.cols > most_targets || !options.tuning.folds.splits.empty())
    return {fit(data, options), std::nullopt};
  const engine::Rows rows = engine::checked_rows(data, options.objective, options.execution);
  if (auto iterated = engine::fit_by_iteration(rows, options))
    return {*std::move(iterated), std::nullopt};
  if (engine::tunes_without_path(rows, options.objective, options.tuning)) {
    Fit tuned = engine::tune(rows, options.objective, options.tuning);
    std::optional<Risks> risks;
    if (tuned.rank + Index{options.objective.fit_intercept} == tuned.rows)
      risks = unknown_risks(tuned, tuned.selection->curve.alphas.size());
    return {std::move(tuned), std::move(risks)};
  }
  const Path path(rows, options.objective);
  Fit tuned = path.tune(options.tuning);
  Risks risks = risks_of(path, tuned, tuned.selection->curve.lambdas);
  return {std::move(tuned), std::move(risks)};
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
    return without_gil([&] {
      return tune(data, {.objective = objective,
                         .tuning = std::move(tuning),
                         .execution = execution(data.device)});
    });
  });
  module.def("dominant_error", [](double noise, double bias, double variance, Index spare_rows) {
    return dominant_error(noise, bias, variance, spare_rows);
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
