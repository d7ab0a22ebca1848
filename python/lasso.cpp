// ridgeback/lasso.hpp in Python, under the same names.

#include "ridgeback/lasso.hpp"

#include "bindings.hpp"

namespace ridgeback::python {
namespace {

template <class Solve>
auto interruptible(LassoOptions options, const Solve& solve) {
  options.execution = execution();
  return without_gil([&] { return solve(options); });
}

}  // namespace

void bind_lasso(nb::module_& module) {
  nb::class_<LassoOptions>(module, "LassoOptions")
      .def(nb::init<Objective, std::vector<double>, bool>(), "objective"_a, "l1_ratios"_a,
           "positive"_a)
      .def_rw("penalties", &LassoOptions::penalties)
      .def_rw("grid_size", &LassoOptions::grid_size)
      .def_rw("grid_depth", &LassoOptions::grid_depth)
      .def_rw("iteration", &LassoOptions::iteration)
      .def_rw("weigh_folds", &LassoOptions::weigh_folds)
      .def("start_from", [](LassoOptions& options, const MatrixView& start) {
        options.start = start.to_eigen();
      });
  nb::class_<LassoPath>(module, "LassoPath")
      .def_rw("alphas", &LassoPath::alphas)
      .def_rw("coefficients", &LassoPath::coefficients)
      .def_ro("report", &LassoPath::report);
  nb::class_<TunedLasso>(module, "TunedLasso")
      .def_ro("fit", &TunedLasso::fit)
      .def_ro("alphas", &TunedLasso::alphas)
      .def_ro("fold_errors", &TunedLasso::fold_errors);
  module.def("fit_lasso", [](const Data& data, const LassoOptions& options) {
    return interruptible(options, [&](const auto& all) { return fit_lasso(data, all); });
  });
  module.def("lasso_paths", [](const Data& data, const LassoOptions& options) {
    return interruptible(options, [&](const auto& all) { return lasso_paths(data, all); });
  });
  module.def("tune_lasso", [](const Data& data, const Folds& folds, const LassoOptions& options,
                              bool one_standard_error) {
    return interruptible(
        options, [&](const auto& all) { return tune_lasso(data, folds, all, one_standard_error); });
  });
}

}  // namespace ridgeback::python
