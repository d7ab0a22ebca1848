// The engine's ties to the interpreter: SciPy's BLAS and LAPACK, the GIL and signals.

#include <exception>
#include <utility>

#include "bindings.hpp"
#include "ridgeback/front_end.hpp"

namespace ridgeback::python {
namespace {

/// What Python raised during this thread's call into the engine.
thread_local std::exception_ptr raised;

bool interrupted() {
  const nb::gil_scoped_acquire gil;
  if (!raised && PyErr_CheckSignals() != 0) raised = std::make_exception_ptr(nb::python_error());
  return raised != nullptr;
}

}  // namespace

void borrow_scipy_library() {
  nb::dict routines;
  for (const char* name : {"scipy.linalg.cython_blas", "scipy.linalg.cython_lapack"}) {
    routines.update(nb::module_::import_(name).attr("__pyx_capi__"));
  }
  std::vector<void*> handles;
  for (const nb::handle handle : nb::module_::import_("ridgeback._threads").attr("blas_handles")())
    handles.push_back(PyLong_AsVoidPtr(handle.ptr()));
  linalg::borrow_blas(
      [&](const char* name) { return nb::cast<nb::capsule>(routines[name]).data(); }, handles);
}

Execution execution(Device device) { return {.device = device, .interrupted = interrupted}; }

void run_without_gil(const std::function<void()>& work) {
  try {
    const nb::gil_scoped_release released;
    work();
  } catch (...) {
    if (!raised) throw;
  }
  if (raised) std::rethrow_exception(std::exchange(raised, nullptr));
}

}  // namespace ridgeback::python
