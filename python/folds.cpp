// ridgeback/folds.hpp and ridgeback/held_out.hpp in Python.

#include "ridgeback/folds.hpp"

#include <nanobind/stl/pair.h>

#include <algorithm>

#include "bindings.hpp"
#include "ridgeback/held_out.hpp"
#include "ridgeback/path.hpp"

namespace ridgeback::python {
namespace {

auto tests_of(const Folds& folds) {
  using Rows = Eigen::Matrix<Index, Eigen::Dynamic, 1>;
  std::vector<Rows> tests;
  tests.reserve(folds.splits.size());
  for (const Split& split : folds.splits)
    tests.emplace_back(Rows::Map(split.test.data(), std::ssize(split.test)));
  return tests;
}

std::pair<Fit, Eigen::MatrixXd> held_out_fit(const Input& data, Options options) {
  options.execution = execution(data.device);
  HeldOutFit result = without_gil([&] { return fit_and_hold_out(data, std::move(options)); });
  return {std::move(result.fit), std::move(result.predictions)};
}

/// Binds work(data, options) as a function of the data, an objective, folds and penalties.
template <class Work>
auto on_folds(Work work) {
  return [work](const Input& data, const Objective& objective, const Folds& folds,
                const Penalties& penalty) {
    const Options options{objective, penalty, {.folds = folds}, execution(data.device)};
    return without_gil([&] { return work(data, options); });
  };
}

void bind_held_out(nb::module_& module) {
  module.def("held_out_on_folds", on_folds(&held_out_on_folds));
  module.def("fold_predictions", on_folds([](const Data& data, const Options& options) {
               return fold_predictions(data, options, false);
             }));
  module.def("tune_and_hold_out",
             [](const Input& data, const Objective& objective, Tuning& tuning) {
               return held_out_fit(data, {.objective = objective, .tuning = std::move(tuning)});
             });
  module.def("fit_and_hold_out",
             [](const Input& data, const Objective& objective, const Penalties& penalty,
                bool positive, Solver solver, const Iteration& iteration) {
               return held_out_fit(data, {objective, penalty, {}, {}, positive, solver, iteration});
             });
}

}  // namespace

void bind_folds(nb::module_& module) {
  bind_held_out(module);
  using Rows = nb::ndarray<const Index, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  nb::class_<Folds>(module, "Folds")
      .def(nb::init<>())
      .def(nb::init<const Folds&>())
      .def("check", &Folds::check)
      .def("tests", tests_of)
      .def("tests_single_rows",
           [](const Folds& folds) {
             return std::ranges::any_of(folds.splits,
                                        [](const Split& split) { return split.test.size() == 1; });
           })
      .def_static("blocked", &Folds::blocked)
      .def("add", [](Folds& folds, const Rows& train, const Rows& test) {
        folds.splits.push_back({{train.data(), train.data() + train.size()},
                                {test.data(), test.data() + test.size()}});
      });
}

}  // namespace ridgeback::python
