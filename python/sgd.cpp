// ridgeback/sgd.hpp and ridgeback/constrained.hpp in Python, under the same names.

#include "ridgeback/sgd.hpp"

#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "ridgeback/constrained.hpp"

namespace ridgeback::python {
namespace {

using Pickled = std::tuple<Index, bool, double, double, double, Eigen::ArrayX3d, Eigen::ArrayX3d,
                           Eigen::ArrayXXd, Eigen::ArrayXXd, Eigen::ArrayXd>;

Pickled pickled(const SgdState& s) {
  return {s.rows,  s.has_given_step, s.weight_unit, s.weight,  s.squared_weight,
          s.terms, s.targets,        s.iterate,     s.average, s.average_weights};
}

/// Leaves the given state as it is, and returns the next one beside the fit.
std::pair<Fit, SgdState> continue_pass(SgdState state, const Data& data, const Objective& objective,
                                       std::optional<double> step, bool shuffle,
                                       std::uint64_t seed) {
  const SgdOptions options{objective, step, shuffle, seed, execution()};
  Fit fit = without_gil([&] { return partial_fit_sgd(state, data, options); });
  return {std::move(fit), std::move(state)};
}

}  // namespace

void bind_sgd(nb::module_& module) {
  nb::class_<SgdState>(module, "SgdState")
      .def(nb::init<>())
      .def_ro("rows", &SgdState::rows)
      .def("__getstate__", pickled)
      .def("__setstate__", [](SgdState* state, const Pickled& parts) {
        std::apply([&](const auto&... part) { new (state) SgdState{part...}; }, parts);
      });
  module.def("partial_fit_sgd", continue_pass, "state"_a, "data"_a, "objective"_a, "step"_a.none(),
             "shuffle"_a, "seed"_a);
  module.def("fit_constrained", [](const Data& data, double max_norm, const Objective& objective) {
    const Execution where = execution();
    return without_gil([&] { return fit_constrained(data, max_norm, objective, where); });
  });
}

}  // namespace ridgeback::python
