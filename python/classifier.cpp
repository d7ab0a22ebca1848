// ridgeback/classifier.hpp in Python.

#include "classifier.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "ridgeback/classifier.hpp"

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
      .def(nb::init<Eigen::MatrixXd, Eigen::MatrixXd, bool>())
      .def_ro("knots", &Calibration::knots)
      .def_ro("slopes", &Calibration::slopes)
      .def("probabilities", [](const Calibration& calibration, const MatrixView& scores) {
        return without_gil([&] { return calibration.probabilities(scores); });
      });
  nb::class_<Classifier>(module, "Classifier")
      .def(nb::init<Model, Classes, std::optional<Calibration>>(), "model"_a, "classes"_a,
           "calibration"_a.none())
      .def_ro("model", &Classifier::model)
      .def_ro("classes", &Classifier::classes)
      .def_ro("calibration", &Classifier::calibration)
      .def("save",
           [](const Classifier& classifier, const std::filesystem::path& file) {
             run_without_gil([&] { classifier.save(file); });
           })
      .def_static("load", [](const std::filesystem::path& file) {
        return without_gil([&] { return Classifier::load(file); });
      });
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
  module.def("decide", [](const MatrixView& scores, bool multilabel) {
    return without_gil([&] { return decide(scores, multilabel); });
  });
  module.def(
      "calibrate",
      [](const MatrixView& scores, const MatrixView& targets, const MatrixView& weights,
         bool multilabel) {
        return without_gil([&] { return calibrate(scores, targets, weights, multilabel); });
      },
      "scores"_a, "targets"_a, "weights"_a.none(), "multilabel"_a);
}

}  // namespace ridgeback::python
