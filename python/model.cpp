// ridgeback/model.hpp in Python.

#include "ridgeback/model.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/shared_ptr.h>

#include "bindings.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/features.hpp"

namespace ridgeback::python {
namespace {

/// The user may have set any of these, so their shapes are checked. One value serves all targets.
Eigen::VectorXd for_each_target(const MatrixView& values, Index targets, const char* name) {
  if (values.empty()) return Eigen::VectorXd::Zero(targets);
  if (values.rows != 1 && values.rows != targets) {
    throw InvalidInput(name, " has ", values.rows, " values, but coef_ is for ", targets,
                       " target(s); give one value, or one for each target");
  }
  return values.to_eigen().replicate(targets / values.rows, 1);
}

void construct(Model* model, const Array& coefficients, int degree, const MatrixView& intercepts,
               const MatrixView& lambdas, const MatrixView& alphas) {
  const Index targets = coefficients.cols;
  new (model) Model{.coefficients = coefficients,
                    .intercepts = for_each_target(intercepts, targets, "intercept_"),
                    .lambdas = for_each_target(lambdas, targets, "lambda_"),
                    .alphas = for_each_target(alphas, targets, "alpha_"),
                    .degree = degree};
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::enum_<Device>(module, "Device").value("cpu", Device::cpu).value("cuda", Device::cuda);
  module.def("copy_to", [](const MatrixView& source, Device device) {
    return without_gil([&] { return Array::copy_of(source, device); });
  });
  nb::class_<Model>(module, "Model")
      .def("__init__", construct, "coefficients"_a, "degree"_a, "intercepts"_a,
           "lambdas"_a = nb::none(), "alphas"_a = nb::none())
      .def_ro("coefficients", &Model::coefficients)
      .def_ro("intercepts", &Model::intercepts)
      .def_ro("lambdas", &Model::lambdas)
      .def_ro("alphas", &Model::alphas)
      .def_ro("degree", &Model::degree)
      .def_rw("map", &Model::map, nb::for_setter(nb::arg().none()))
      .def_rw("feature_names", &Model::feature_names)
      .def_rw("target_names", &Model::target_names)
      .def_rw("l1_ratio", &Model::l1_ratio, nb::for_setter(nb::arg().none()))
      .def_prop_ro("features", &Model::features)
      .def_prop_ro("terms", [](const Model& model) { return model.coefficients.rows; })
      .def(
          "predict",
          [](const Model& model, const Design& x, Device device) {
            return without_gil([&] { return model.predict(x, execution(device)); });
          },
          "x"_a, "device"_a = Device::cpu)
      .def("save", released(&Model::save))
      .def_static("load", released(&Model::load));
}

}  // namespace ridgeback::python
