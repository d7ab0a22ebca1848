// ridgeback/features.hpp and ridgeback/kernel.hpp in Python.

#include "ridgeback/features.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include "bindings.hpp"
#include "ridgeback/kernel.hpp"

namespace ridgeback::python {
namespace {

/// A Python function from a block of rows to its terms, for any of the engine's threads.
class Callback {
 public:
  explicit Callback(nb::object function)
      : function_(new nb::object(std::move(function)), [](const nb::object* held) {
          const nb::gil_scoped_acquire gil;
          delete held;
        }) {}

  void operator()(const Eigen::Ref<const Eigen::MatrixXd>& x,
                  const Eigen::Ref<Eigen::MatrixXd>& terms) const {
    const nb::gil_scoped_acquire gil;
    const auto result = nb::cast<Array>((*function_)(Array::copy_of(x)));
    if (result.rows != terms.rows() || result.cols != terms.cols()) {
      throw InvalidInput("the feature function gave ", result.rows, " × ", result.cols,
                         " terms where ", terms.rows(), " × ", terms.cols(),
                         " were due; give the same terms for every row");
    }
    Eigen::Ref<Eigen::MatrixXd> out = terms;
    out = result.to_eigen();
  }

  [[nodiscard]] nb::object function() const { return *function_; }

 private:
  std::shared_ptr<const nb::object> function_;
};

using GroupState = std::tuple<std::string, std::vector<Index>,
                              std::map<std::string, Eigen::MatrixXd>, std::optional<nb::object>>;
using MapState = std::tuple<Index, std::vector<GroupState>, bool>;

MapState state_of(const FeatureMap& map) {
  std::vector<GroupState> groups;
  for (const TermGroup& group : map.groups()) {
    const auto* callback = group.function.target<Callback>();
    groups.emplace_back(group.kind, group.columns, group.numbers,
                        callback ? std::optional(callback->function()) : std::nullopt);
  }
  return {map.features(), std::move(groups), map.is_kernel()};
}

void restore(FeatureMap* map, const MapState& state) {
  std::vector<TermGroup> groups;
  for (const auto& [kind, columns, numbers, function] : std::get<1>(state)) {
    groups.push_back({kind, columns, numbers, function ? Callback(*function) : Custom::Function{}});
  }
  new (map) FeatureMap(std::get<0>(state), std::move(groups), std::get<2>(state));
}

void bind_maps(nb::module_& module) {
  nb::class_<Polynomial>(module, "Polynomial").def(nb::init<int, bool, bool>());
  nb::class_<Splines>(module, "Splines").def(nb::init<int, int>());
  nb::class_<Fourier>(module, "Fourier")
      .def(nb::init<Index, std::optional<double>, std::uint64_t, bool>(), "components"_a,
           "gamma"_a.none(), "seed"_a, "standardize"_a);
  nb::class_<Custom>(module, "Custom")
      .def("__init__", [](Custom* custom, Index terms, nb::object function) {
        new (custom) Custom{terms, Callback(std::move(function))};
      });
  nb::class_<Expansion>(module, "Expansion")
      .def(nb::init<decltype(Expansion::kind), std::vector<Index>>());
  nb::class_<FeatureMap>(module, "FeatureMap")
      .def_static("learn",
                  [](const Data& data, const std::vector<Expansion>& expansions) {
                    return without_gil([&] { return FeatureMap::learn(data, expansions); });
                  })
      .def_prop_ro("features", &FeatureMap::features)
      .def_prop_ro("is_kernel", &FeatureMap::is_kernel)
      .def("term_names", &FeatureMap::term_names)
      .def("transform",
           [](const FeatureMap& map, const Design& x) {
             return without_gil([&] { return map.transform(x, execution(x.device)); });
           })
      .def("__getstate__", state_of)
      .def("__setstate__", restore);
}

void bind_kernels(nb::module_& module) {
  using Kind = Kernel::Kind;
  nb::enum_<Kind> kinds(module, "KernelKind");
  for (const Kind kind :
       {Kind::linear, Kind::polynomial, Kind::rbf, Kind::laplacian, Kind::precomputed}) {
    kinds.value(features::name_of(kind), kind);
  }
  nb::class_<Kernel>(module, "Kernel")
      .def(nb::init<Kind, std::optional<double>, int, double>(), "kind"_a, "gamma"_a.none(),
           "degree"_a, "coef0"_a)
      .def_prop_ro("has_gamma", &Kernel::has_gamma);
  nb::class_<KernelOptions>(module, "KernelOptions")
      .def(nb::init<Kernel, bool, std::vector<double>, Index, std::uint64_t>());
  nb::class_<KernelFit, Fit>(module, "KernelFit")
      .def_prop_ro("gamma", [](const KernelFit& fit) { return fit.kernel.gamma; })
      .def_ro("landmarks", &KernelFit::landmarks)
      .def_ro("gammas", &KernelFit::gammas)
      .def_ro("gamma_scores", &KernelFit::gamma_scores);
  module.def("require_room_for_kernel", features::require_room_for_kernel);
  module.def("fit_kernel", [](const Input& data, const KernelOptions& kernel,
                              const Objective& objective, Solver solver, const Iteration& iteration,
                              const std::variant<Penalties, Tuning>& penalty) {
    Options options{.objective = objective,
                    .execution = execution(data.device),
                    .solver = solver,
                    .iteration = iteration};
    if (const auto* given = std::get_if<Penalties>(&penalty)) options.penalty = *given;
    if (const auto* tuning = std::get_if<Tuning>(&penalty)) options.tuning = *tuning;
    return without_gil([&] { return fit_kernel(data, kernel, options); });
  });
}

}  // namespace

void bind_features(nb::module_& module) {
  bind_maps(module);
  bind_kernels(module);
}

}  // namespace ridgeback::python
