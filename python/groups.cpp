// ridgeback/groups.hpp in Python.

#include "ridgeback/groups.hpp"

#include <nanobind/stl/filesystem.h>

#include "bindings.hpp"

namespace ridgeback::python {

void bind_groups(nb::module_& module) {
  nb::class_<Groups>(module, "Groups")
      .def(nb::init<std::vector<std::string>, std::vector<Index>>())
      .def_ro("names", &Groups::names)
      .def_ro("of_terms", &Groups::of_terms);
  nb::class_<GroupedModel>(module, "GroupedModel")
      .def(nb::init<Model, Groups, Eigen::MatrixXd, Eigen::MatrixXd>())
      .def_ro("model", &GroupedModel::model)
      .def_ro("groups", &GroupedModel::groups)
      .def_ro("alphas", &GroupedModel::alphas)
      .def_ro("degrees_of_freedom", &GroupedModel::degrees_of_freedom)
      .def("save", released(&GroupedModel::save))
      .def_static("load", released(&GroupedModel::load));
  nb::class_<GroupedFit>(module, "GroupedFit")
      .def_ro("fit", &GroupedFit::fit)
      .def_ro("grouped", &GroupedFit::grouped)
      .def_ro("scores", &GroupedFit::scores)
      .def_ro("joint_score", &GroupedFit::joint_score);
  module.def("fit_groups", [](const Input& data, const Objective& objective, const Groups& groups,
                              const Tuning& tuning) {
    const GroupOptions options{objective,    tuning.per_target, execution(data.device),
                               tuning.folds, tuning.score,      tuning.weigh_folds};
    return without_gil([&] { return fit_groups(data, groups, options); });
  });
  module.def("delayed", released(&delayed));
}

}  // namespace ridgeback::python
