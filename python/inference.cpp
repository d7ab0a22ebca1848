// ridgeback/inference.hpp and ridgeback/bayesian.hpp in Python.

#include "ridgeback/inference.hpp"

#include <nanobind/stl/map.h>

#include <algorithm>

#include "bindings.hpp"
#include "ridgeback/bayesian.hpp"

// Python holds these as they are, and copies none.
NB_MAKE_OPAQUE(std::vector<ridgeback::Uncertainty>)

namespace ridgeback::python {
namespace {

using Uncertainties = std::vector<Uncertainty>;

void bind_tables(nb::module_& module) {
  nb::enum_<WeightKind>(module, "WeightKind")
      .value("precisions", WeightKind::precisions)
      .value("counts", WeightKind::counts);
  nb::class_<PenaltyChoice>(module, "PenaltyChoice")
      .def(nb::init<bool, std::vector<Index>>(), "was_chosen"_a, "groups"_a);
  nb::class_<Inference>(module, "Inference")
      .def_ro("coefficients", &Inference::coefficients)
      .def_ro("tested_coefficients", &Inference::tested_coefficients)
      .def_ro("posterior_means", &Inference::posterior_means)
      .def_ro("identified", &Inference::identified)
      .def_ro("std_errors", &Inference::std_errors)
      .def_ro("t_values", &Inference::t_values)
      .def_ro("p_values", &Inference::p_values)
      .def_ro("covariance_matrix", &Inference::covariance_matrix)
      .def_ro("posterior_errors", &Inference::posterior_errors)
      .def_ro("observations", &Inference::observations)
      .def_ro("clusters", &Inference::clusters)
      .def_ro("df_model", &Inference::df_model)
      .def_ro("df_resid", &Inference::df_resid)
      .def_ro("df_tests", &Inference::df_tests)
      .def_ro("residual_deviation", &Inference::residual_deviation)
      .def_ro("r_squared", &Inference::r_squared)
      .def_ro("adjusted_r_squared", &Inference::adjusted_r_squared)
      .def_ro("f_value", &Inference::f_value)
      .def_ro("f_p_value", &Inference::f_p_value)
      .def_ro("log_likelihood", &Inference::log_likelihood)
      .def_ro("aic", &Inference::aic)
      .def_ro("bic", &Inference::bic)
      .def_ro("warnings", &Inference::warnings)
      .def("confidence_intervals", &Inference::confidence_intervals)
      .def("credible_intervals", &Inference::credible_intervals)
      .def("table", &Inference::table);
  module.def(
      "infer",
      [](const Path& path, const Penalties& penalty, WeightKind weights, const std::string& kind,
         const MatrixView& clusters, const Model* model, bool with_matrix,
         const PenaltyChoice& choice) {
        const InferenceOptions options{
            covariance_named(kind), weights, clusters, with_matrix, model, choice};
        return without_gil([&] { return infer(path, penalty, options); });
      },
      "path"_a, "penalty"_a, "weights"_a, "cov"_a, "clusters"_a.none(), "model"_a.none(),
      "with_matrix"_a, "choice"_a);
  nb::class_<RowInfluence>(module, "RowInfluence")
      .def_rw("leverages", &RowInfluence::leverages)
      .def_rw("cooks_distances", &RowInfluence::cooks_distances);
  module.def("influence", released(influence));
}

void bind_intervals(nb::module_& module) {
  nb::class_<Uncertainties>(module, "Uncertainties")
      .def_prop_ro(
          "centre", [](const Uncertainties& self) { return self.at(0).centre; },
          nb::rv_policy::move)
      .def("posterior_covariance",
           [](const Uncertainties& self) {
             return without_gil([&] { return self.at(0).posterior_covariance(); });
           })
      .def("__getstate__",
           [](const Uncertainties& self) {
             std::vector<Uncertainty::Parts> state(self.size());
             std::ranges::transform(self, state.begin(), &Uncertainty::parts);
             return state;
           })
      .def("__setstate__", [](Uncertainties* self, const std::vector<Uncertainty::Parts>& state) {
        Uncertainties restored(state.size());
        std::ranges::transform(state, restored.begin(), Uncertainty::from);
        new (self) Uncertainties(std::move(restored));
      });
  module.def("uncertainties", released(uncertainties));
  nb::enum_<IntervalKind>(module, "IntervalKind")
      .value("classical", IntervalKind::classical)
      .value("bayesian", IntervalKind::bayesian)
      .value("jackknife", IntervalKind::jackknife);
  nb::class_<Intervals>(module, "Intervals")
      .def_rw("predictions", &Intervals::predictions)
      .def_rw("lower", &Intervals::lower)
      .def_rw("upper", &Intervals::upper)
      .def_rw("std_errors", &Intervals::std_errors);
  module.def(
      "predict_intervals",
      [](const Model& model, const Uncertainties& uncertainties, const Design& x, IntervalKind kind,
         double level, bool of_mean, const MatrixView& weights) {
        return without_gil([&] {
          return predict_intervals(model, uncertainties, x, {kind, level, of_mean, weights},
                                   execution());
        });
      },
      "model"_a, "uncertainties"_a, "x"_a, "kind"_a, "level"_a = 0.95, "of_mean"_a = false,
      "weights"_a = nb::none());
}

void bind_bayesian(nb::module_& module) {
  nb::class_<PrecisionPrior>(module, "PrecisionPrior")
      .def(nb::init<double, double, std::optional<double>>(), "shape"_a, "rate"_a,
           "start"_a.none());
  nb::class_<BayesianFit>(module, "BayesianFit")
      .def_ro("fit", &BayesianFit::fit)
      .def_prop_ro(
          "uncertainties", [](const BayesianFit& self) { return Uncertainties{self.uncertainty}; },
          nb::rv_policy::move)
      .def_ro("noise_precision", &BayesianFit::noise_precision)
      .def_ro("coefficient_precision", &BayesianFit::coefficient_precision)
      .def_ro("iterations", &BayesianFit::iterations)
      .def_ro("converged", &BayesianFit::converged)
      .def_ro("scores", &BayesianFit::scores);
  module.def("fit_bayesian", [](const Path& path, const PrecisionPrior& noise,
                                const PrecisionPrior& coefficients, int most, double tolerance) {
    return without_gil([&] { return fit_bayesian(path, {noise, coefficients, most, tolerance}); });
  });
}

}  // namespace

void bind_inference(nb::module_& module) {
  bind_tables(module);
  bind_intervals(module);
  bind_bayesian(module);
}

}  // namespace ridgeback::python
