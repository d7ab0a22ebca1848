// ridgeback/classifier.hpp in Python.

#include "ridgeback/classifier.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>

#include "bindings.hpp"

namespace ridgeback::python {
namespace {

void bind_types(nb::module_& module) {
  nb::enum_<LabelType>(module, "LabelType")
      .value("text", LabelType::text)
      .value("integer", LabelType::integer)
      .value("real", LabelType::real)
      .value("boolean", LabelType::boolean);
  nb::class_<Classes>(module, "Classes")
      .def(nb::init<std::vector<std::string>, LabelType, bool>())
      .def_ro("names", &Classes::names)
      .def_ro("type", &Classes::type)
      .def_ro("multilabel", &Classes::multilabel);
  nb::class_<Calibration>(module, "Calibration")
      .def(nb::init<Eigen::MatrixXd, Eigen::MatrixXd, bool, Eigen::VectorXd>())
      .def_ro("knots", &Calibration::knots)
      .def_ro("slopes", &Calibration::slopes)
      .def_ro("offsets", &Calibration::offsets)
      .def("probabilities", released(&Calibration::probabilities));
  nb::class_<Classifier>(module, "Classifier")
      .def(nb::init<Model, Classes, std::optional<Calibration>>(), "model"_a, "classes"_a,
           "calibration"_a.none())
      .def_ro("model", &Classifier::model)
      .def_ro("classes", &Classifier::classes)
      .def_ro("calibration", &Classifier::calibration)
      .def("save", released(&Classifier::save))
      .def_static("load", released(&Classifier::load));
}

}  // namespace

void bind_classifier(nb::module_& module) {
  bind_types(module);
  module.def(
      "code_classes",
      [](const MatrixView& labels, const Classes& classes, const MatrixView& weights, bool balanced,
         const std::vector<double>& factors, bool is_batch) {
        const auto code = is_batch ? code_batch : code_classes;
        CodedClasses coded =
            without_gil([&] { return code(labels, classes, weights, {balanced, factors}); });
        return std::pair(std::move(coded.targets), std::move(coded.weights));
      },
      "labels"_a, "classes"_a, "weights"_a.none(), "balanced"_a, "factors"_a, "is_batch"_a = false);
  module.def("decide", released(decide));
  module.def("calibrate", released(calibrate), "scores"_a, "targets"_a, "weights"_a.none(),
             "multilabel"_a);
}

}  // namespace ridgeback::python
