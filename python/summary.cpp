// ridgeback/summary.hpp and ridgeback/batches.hpp in Python.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "ridgeback/batches.hpp"
#include "ridgeback/summary.hpp"

namespace ridgeback::python {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

Execution on(int threads) {
  Execution result = execution();
  result.threads = threads;
  return result;
}

void bind_summary_class(nb::module_& module) {
  nb::class_<Summary>(module, "Summary")
      .def(nb::init<>())
      .def(nb::init<const Summary&>())
      .def_rw("feature_names", &Summary::feature_names)
      .def_rw("target_names", &Summary::target_names)
      .def_prop_ro("rows", &Summary::rows)
      .def_prop_ro("features", &Summary::features)
      .def_prop_ro("targets", &Summary::targets)
      .def_prop_ro("total_weight", &Summary::total_weight)
      .def("means", released(&Summary::means))
      .def("deviations", released(&Summary::deviations))
      .def("update",
           [](Summary& self, const Input& batch, int threads) {
             Execution how = on(threads);
             how.device = batch.device;
             run_without_gil([&] { self.update(batch, how); });
           })
      .def("settle",
           [](Summary& self, int threads) { run_without_gil([&] { self.settle(on(threads)); }); })
      .def("merge", [](Summary& self, const Summary& other,
                       int threads) { run_without_gil([&] { self.merge(other, on(threads)); }); })
      .def(
          "fit",
          [](const Summary& self, const Objective& objective, const Penalties& penalty,
             const std::optional<Tuning>& tuning, bool positive) {
            const Options options{objective, penalty, tuning.value_or(Tuning()), execution(),
                                  positive};
            return without_gil([&] { return self.fit(options); });
          },
          "objective"_a, "penalty"_a, "tuning"_a = nb::none(), "positive"_a = false)
      .def("singular_values",
           [](const Summary& self, const Objective& objective) {
             return without_gil([&] { return self.singular_values(objective, execution()); });
           })
      .def("save", released(&Summary::save))
      .def_static("load", released(&Summary::load))
      .def("__getstate__", released(ridgeback::state_of))
      .def("__setstate__", [](Summary* self, const SummaryState& state) {
        new (self) Summary(released(summary_of)(state));
      });
}

void bind_leave_one_out(nb::module_& module) {
  using Sums = std::tuple<MatrixXd, VectorXd, Index, MatrixXd, Summary>;
  nb::class_<HeldOutSums>(module, "HeldOutSums")
      .def(nb::init<>())
      .def_ro("extreme_rows", &HeldOutSums::extreme_rows)
      .def("merge", [](HeldOutSums& self, const HeldOutSums& other,
                       int threads) { run_without_gil([&] { self.merge(other, on(threads)); }); })
      .def("__getstate__",
           [](const HeldOutSums& self) {
             return Sums{self.errors, self.totals, self.extreme_rows, self.extremes, self.others};
           })
      .def("__setstate__", [](HeldOutSums* self, const Sums& state) {
        new (self) HeldOutSums(std::make_from_tuple<HeldOutSums>(state));
      });

  using Spectrum = std::tuple<VectorXd, MatrixXd, std::string, Eigen::Vector4d>;
  nb::class_<LeaveOneOut>(module, "LeaveOneOut")
      .def(
          "__init__",
          [](LeaveOneOut* self, const Summary& summary, const Objective& objective, int threads,
             const std::optional<Spectrum>& given) {
            std::optional<LeaveOneOut::Spectrum> known;
            if (given) known = std::make_from_tuple<LeaveOneOut::Spectrum>(*given);
            new (self) LeaveOneOut(
                without_gil([&] { return LeaveOneOut(summary, objective, on(threads), known); }));
          },
          "summary"_a, "objective"_a, "threads"_a, "spectrum"_a.none())
      .def("spectrum",
           [](const LeaveOneOut& self) {
             auto [values, basis, method, details] = without_gil([&] { return self.spectrum(); });
             return Spectrum{std::move(values), std::move(basis), method, details};
           })
      .def("score",
           [](const LeaveOneOut& self, const Input& batch, const VectorXd& alphas, bool set_aside,
              int threads) {
             return without_gil([&] { return self.score(batch, alphas, set_aside, on(threads)); });
           })
      .def("refit", released(&LeaveOneOut::refit))
      .def("tune", [](const LeaveOneOut& self, const Tuning& tuning,
                      const std::function<HeldOutSums(VectorXd)>& score_all) {
        return without_gil([&] { return self.tune(tuning, std::ref(score_all)); });
      });
}

}  // namespace

void bind_summary(nb::module_& module) {
  bind_summary_class(module);
  bind_leave_one_out(module);
}

}  // namespace ridgeback::python
