// ridgeback/fit.hpp and ridgeback/path.hpp in Python, under the same names.

#include "ridgeback/fit.hpp"

#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>

#include <algorithm>

#include "bindings.hpp"
#include "ridgeback/features.hpp"
#include "ridgeback/held_out.hpp"
#include "ridgeback/least_squares.hpp"
#include "ridgeback/path.hpp"

namespace ridgeback::python {
namespace {

void bind_options(nb::module_& module) {
  nb::enum_<Criterion>(module, "Criterion")
      .value("loo", Criterion::leave_one_out)
      .value("gcv", Criterion::gcv)
      .value("evidence", Criterion::evidence);
  nb::enum_<Score>(module, "Score")
      .value("squared_error", Score::squared_error)
      .value("absolute_error", Score::absolute_error)
      .value("r2", Score::r2)
      .value("correlation", Score::correlation)
      .value("accuracy", Score::accuracy);
  const nb::class_<Data> data(module, "Data");
  nb::class_<Input, Data>(module, "Input")
      .def(nb::init<Design, MatrixView, MatrixView, Device>(), "x"_a, "y"_a, "weights"_a.none(),
           "device"_a, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>());
  nb::class_<Objective>(module, "Objective")
      .def(nb::init<bool, bool>(), "fit_intercept"_a, "standardize"_a)
      .def_rw("map", &Objective::map)
      .def_rw("penalty_factors", &Objective::penalty_factors)
      .def_rw("may_factor_coefficients", &Objective::may_factor_coefficients);
  nb::class_<Penalties>(module, "Penalties")
      .def(nb::init<>())
      .def_static("lambdas", &Penalties::lambda)
      .def_static("alphas", &Penalties::alpha);
  nb::class_<Tuning>(module, "Tuning")
      .def(nb::init<Criterion, Penalties, bool, bool>(), "criterion"_a, "grid"_a, "per_target"_a,
           "one_standard_error"_a)
      // Takes the splits out of `folds`, as they may be long.
      .def("set_folds", [](Tuning& tuning, Folds& folds, Score score) {
        tuning.folds = std::move(folds);
        tuning.score = score;
        tuning.weigh_folds = false;
      });
  nb::enum_<Solver>(module, "Solver")
      .value("automatic", Solver::automatic)
      .value("direct", Solver::direct)
      .value("conjugate_gradients", Solver::conjugate_gradients);
  nb::class_<Iteration>(module, "Iteration")
      .def(nb::init<double, std::optional<int>>(), "tolerance"_a, "max_steps"_a.none());
}

double joint_score(const Selection& selection) {
  const Curve point{.criterion = selection.curve.criterion, .scores = selection.scores.transpose()};
  return point.joint_scores()[0];
}

template <Edge edge>
auto targets_at(const Selection& selection) {
  return std::ranges::count(selection.edges, edge);
}

void bind_results(nb::module_& module) {
  nb::class_<Curve>(module, "Curve")
      .def_ro("lambdas", &Curve::lambdas)
      .def_ro("alphas", &Curve::alphas)
      .def_ro("accuracy_warning", &Curve::accuracy_warning)
      .def_ro("folds", &Curve::folds)
      .def_ro("scores", &Curve::scores)
      .def_ro("standard_errors", &Curve::standard_errors);
  nb::class_<Outlier>(module, "Outlier")
      .def_ro("row", &Outlier::row)
      .def_ro("term", &Outlier::term)
      .def_ro("value", &Outlier::value);
  nb::class_<Selection>(module, "Selection")
      .def_ro("outliers", &Selection::outliers)
      .def_ro("copies", &Selection::copies)
      .def_prop_ro("has_dominant_losses",
                   [](const Selection& self) { return has_dominant_losses(self.curve); })
      .def_ro("curve", &Selection::curve)
      .def_ro("scores", &Selection::scores)
      .def_prop_ro("joint_score", joint_score)
      .def_prop_ro("targets_at_lowest", targets_at<Edge::lowest>)
      .def_prop_ro("targets_at_highest", targets_at<Edge::highest>);
  nb::class_<Convergence>(module, "Convergence")
      .def_ro("steps", &Convergence::steps)
      .def_ro("reached", &Convergence::reached);
  nb::class_<Report>(module, "Report")
      .def_ro("convergence", &Report::convergence)
      .def_prop_ro(
          "converged",
          [](const Report& report) { return !report.convergence || report.convergence->converged; })
      .def_ro("side", &Report::side)
      .def_ro("method", &Report::method)
      .def_prop_ro("precision",
                   [](const Report& report) {
                     return report.precision == Scalar::float32 ? "float32" : "float64";
                   })
      .def_prop_ro(
          "device",
          [](const Report& report) { return report.device == Device::cuda ? "cuda" : "cpu"; })
      .def_ro("refinement_steps", &Report::refinement_steps)
      .def_ro("threads", &Report::threads)
      .def_ro("accuracy_warning", &Report::accuracy_warning);
  nb::class_<Factors>(module, "Factors")
      .def(nb::init<Array, Array>())
      .def_ro("left", &Factors::left)
      .def_ro("right", &Factors::right)
      .def("predict",
           [](const Factors& factors, const Design& x, const Eigen::VectorXd& intercepts,
              Device device) {
             return without_gil([&] { return factors.predict(x, intercepts, execution(device)); });
           })
      .def("coefficients", [](const Factors& factors) {
        return without_gil([&] { return factors.coefficients(execution(factors.left.device)); });
      });
  nb::class_<Fit>(module, "Fit")
      .def_ro("factors", &Fit::factors)
      .def_ro("model", &Fit::model)
      .def_ro("total_weight", &Fit::total_weight)
      .def_ro("rank", &Fit::rank)
      .def_ro("degrees_of_freedom", &Fit::degrees_of_freedom)
      .def_ro("selection", &Fit::selection)
      .def_ro("report", &Fit::report);
  nb::class_<VarianceShares>(module, "VarianceShares")
      .def_ro("noise", &VarianceShares::noise)
      .def_ro("explained", &VarianceShares::explained)
      .def_ro("standard_errors", &VarianceShares::standard_errors);
  nb::class_<HeldOut>(module, "HeldOut")
      .def_rw("predictions", &HeldOut::predictions)
      .def_rw("leverages", &HeldOut::leverages);
}

/// From some alphas to their scores and standard errors, each penalties × targets.
using Scorer = std::function<std::pair<Eigen::MatrixXd, Eigen::MatrixXd>(const Eigen::VectorXd&)>;

Eigen::VectorXd search(const Path& path, const Scorer& scorer, bool per_target) {
  const auto evaluate = [&](const Eigen::VectorXd& alphas) {
    auto [scores, errors] = scorer(alphas);
    return Curve{
        .alphas = alphas, .scores = std::move(scores), .standard_errors = std::move(errors)};
  };
  return path.search(evaluate, per_target);
}

void bind_path(nb::module_& module) {
  module.def("outlying_targets", [](const Input& data) {
    return without_gil([&] { return outlying_targets(data, execution(data.device)); });
  });
  module.def("serial_correlation", [](const Input& data, const Fit& fit) {
    return without_gil([&] { return serial_correlation(data, fit); });
  });
  module.def("score_targets", released(&score_targets), "y"_a, "predictions"_a, "weights"_a.none(),
             "score"_a);
  module.def("count_copies", [](const Input& data) {
    return without_gil([&] { return find_copies(data, execution(data.device)).count; });
  });
  module.def("never_testing", never_testing);
  nb::class_<Path>(module, "Path")
      .def(
          "__init__",
          [](Path* path, const Input& data, const Objective& objective, bool merge_copies) {
            new (path) Path(without_gil([&] {
              const Execution own = execution(data.device);
              return Path(data, objective, own, merge_copies ? find_copies(data, own) : Copies());
            }));
          },
          "data"_a, "objective"_a, "merge_copies"_a = false, nb::keep_alive<1, 2>())
      .def_prop_ro("copies", &Path::copies)
      .def("with_targets", released(&Path::with_targets), nb::keep_alive<0, 1>(),
           nb::keep_alive<0, 2>())
      .def("variance_shares", released(&Path::variance_shares))
      .def("fit", released(&Path::fit))
      .def("tune", released(&Path::tune))
      .def("validate", released(&Path::validate))
      .def("held_out", released(&Path::held_out))
      .def("held_out_per_target", released(&Path::held_out_per_target))
      .def("search", search)
      .def("dictating_rows", released(&Path::dictating_rows))
      .def("rank", released(&Path::rank))
      .def("total_weight", released(&Path::total_weight))
      .def("eigenvalues", released(&Path::eigenvalues));
}

/// The singular values are computed when first read, and pickle as numbers.
void bind_least_squares(nb::module_& module) {
  const auto values = [](const LeastSquaresFit& fit) { return without_gil(fit.singular_values); };
  nb::class_<LeastSquaresFit>(module, "LeastSquaresFit")
      .def_ro("fit", &LeastSquaresFit::fit)
      .def("singular_values", values)
      .def("__getstate__", values)
      .def("__setstate__", [](LeastSquaresFit* fit, const Eigen::VectorXd& known) {
        new (fit) LeastSquaresFit{.singular_values = [known] { return known; }};
      });
  module.def("fit_least_squares", [](const Input& data, const Objective& objective) {
    return without_gil([&] { return fit_least_squares(data, objective, execution(data.device)); });
  });
}

Fit fit_once(const Input& data, Options options) {
  options.execution = execution(data.device);
  return without_gil([&] { return fit(data, options); });
}

}  // namespace

void bind_fit(nb::module_& module) {
  bind_options(module);
  bind_results(module);
  bind_path(module);
  bind_least_squares(module);
  module.def(
      "fit",
      [](const Input& data, const Objective& objective, const Penalties& penalty, bool positive,
         Solver solver, const Iteration& iteration) {
        return fit_once(data, {.objective = objective,
                               .penalty = penalty,
                               .positive = positive,
                               .solver = solver,
                               .iteration = iteration});
      },
      "data"_a, "objective"_a, "penalty"_a, "positive"_a = false, "solver"_a = Solver::automatic,
      "iteration"_a = Iteration{});
}

}  // namespace ridgeback::python
