// ridgeback/lab.hpp in Python.

#include "ridgeback/lab.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

#include "bindings.hpp"

namespace ridgeback::python {
namespace {

using Size = std::optional<Index>;
using Number = std::optional<double>;

std::vector<lab::Result> run(const std::string& name, Size n, Size d, Number sigma, Size repeats,
                             std::uint64_t seed, const std::string& noise, Number lambda_min,
                             Number lambda_max, Size points, const std::vector<double>& lambdas,
                             const MatrixView& design, const MatrixView& theta, bool reuse_noise) {
  const lab::Settings settings{
      n,           d,          sigma,  repeats, seed,   lab::noise_named(noise),
      lambda_min,  lambda_max, points, lambdas, design, theta,
      reuse_noise, execution()};
  return without_gil([&] {
    if (name == "all") return lab::run_all(settings);
    std::vector<lab::Result> results;
    results.push_back(lab::run(name, settings));
    return results;
  });
}

}  // namespace

void bind_lab(nb::module_& module) {
  using lab::Result;
  nb::class_<Result>(module, "LabResult")
      .def_ro("experiment", &Result::experiment)
      .def_ro("sigma", &Result::sigma)
      .def_ro("repeats", &Result::repeats)
      .def_ro("seed", &Result::seed)
      .def_ro("x", &Result::x)
      .def_ro("y", &Result::y)
      .def_ro("theta", &Result::theta)
      .def_ro("values", &Result::values, nb::rv_policy::copy);
  module.def("run_experiment", run, "name"_a, "n"_a.none(), "d"_a.none(), "sigma"_a.none(),
             "repeats"_a.none(), "seed"_a, "noise"_a, "lambda_min"_a.none(), "lambda_max"_a.none(),
             "points"_a.none(), "lambdas"_a, "design"_a.none(), "theta"_a.none(), "reuse_noise"_a);
  module.def("page_of_experiments", [](const std::vector<Result>& results) {
    return without_gil([&] { return lab::to_page(results); });
  });
  module.def("experiments", [] {
    nb::dict summaries;
    for (const auto& [name, summary] : lab::experiments()) summaries[name.c_str()] = summary;
    return summaries;
  });
}

}  // namespace ridgeback::python
