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

/// The same for work that has a result.
template <class Work>
auto without_gil(const Work& work) {
  std::optional<std::invoke_result_t<Work>> result;
  run_without_gil([&] { result.emplace(work()); });
  return *std::move(result);
}

void bind_model(nb::module_& module);
void bind_fit(nb::module_& module);
void bind_inference(nb::module_& module);
void bind_folds(nb::module_& module);
void bind_features(nb::module_& module);
void bind_lasso(nb::module_& module);
void bind_pages(nb::module_& module);
void bind_theory(nb::module_& parent);
void bind_lab(nb::module_& parent);

}  // namespace ridgeback::python
