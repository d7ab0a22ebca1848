#pragma once

// What every file of the module `ridgeback._core` shares.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <optional>
#include <type_traits>

#include "arrays.hpp"
#include "design.hpp"
#include "ridgeback/fit.hpp"

namespace ridgeback::python {

namespace nb = nanobind;
using nb::literals::operator""_a;

/// Fills linalg::library() with SciPy's BLAS and LAPACK.
void borrow_scipy_library();

/// The execution of every call from Python: Ctrl-C interrupts it.
Execution execution(Device device = Device::cpu);

/// Data, and the device that is to work on it.
struct Input : Data {
  Device device;
  Input(const Design& x, const MatrixView& y, const MatrixView& weights, Device device)
      : Data{x, y, weights}, device(device) {}
};

/// Does `work` without the GIL, then raises what a signal handler raised meanwhile.
///
/// Every call into the engine must go through here, however short: the engine takes the GIL while
/// it holds its own lock, so a caller that kept the GIL could deadlock with another thread.
void run_without_gil(const std::function<void()>& work);

/// The same for work that may have a result.
template <class Work>
auto without_gil(const Work& work) {
  using Result = std::invoke_result_t<Work>;
  if constexpr (std::is_void_v<Result>) {
    run_without_gil(work);
  } else {
    std::optional<Result> result;
    run_without_gil([&] { result.emplace(work()); });
    return *std::move(result);
  }
}

/// A function or a method, to be bound so that it runs without the GIL.
template <class Result, class... Arguments>
auto released(Result (*function)(Arguments...)) {
  return [function](Arguments... arguments) {
    return without_gil([&] { return function(arguments...); });
  };
}
template <class Result, class Self, class... Arguments>
auto released(Result (Self::*method)(Arguments...) const) {
  return [method](const Self& self, Arguments... arguments) {
    return without_gil([&] { return (self.*method)(arguments...); });
  };
}

// Each is in the file of its name.
void bind_model(nb::module_& module);
void bind_fit(nb::module_& module);
void bind_inference(nb::module_& module);
void bind_folds(nb::module_& module);
void bind_classifier(nb::module_& module);
void bind_features(nb::module_& module);
void bind_groups(nb::module_& module);
void bind_lasso(nb::module_& module);
void bind_sgd(nb::module_& module);
void bind_summary(nb::module_& module);
void bind_pages(nb::module_& module);
void bind_table(nb::module_& module);
void bind_result(nb::module_& module);
void bind_theory(nb::module_& module);
void bind_lab(nb::module_& module);

}  // namespace ridgeback::python
