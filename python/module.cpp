#include <new>

#include "bindings.hpp"
#include "ridgeback/error.hpp"

namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  // "%s" tolerates bytes that are not UTF-8, which a message may quote from a damaged file.
  try {
    std::rethrow_exception(thrown);
  } catch (const ridgeback::InvalidInput& error) {
    PyErr_Format(PyExc_ValueError, "%s", error.what());
  } catch (const ridgeback::DeviceError& error) {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  } catch (const ridgeback::FileError& error) {
    PyErr_Format(PyExc_OSError, "%s", error.what());
  } catch (const std::bad_alloc&) {
    PyErr_SetString(
        PyExc_MemoryError,
        "Ridgeback ran out of memory\nhint: use fewer columns, targets or classes, give "
        "the rows in batches, or raise the limit if ulimit or a scheduler sets one");
  }
}

}  // namespace

NB_MODULE(_core, module) {
  using namespace ridgeback::python;
  module.def("version", [] { return RIDGEBACK_VERSION; });
  nb::register_exception_translator(translate);
  nb::set_leak_warnings(false);  // A result may well live until the interpreter ends.
  borrow_scipy_library();
  bind_model(module);
  bind_fit(module);
  bind_inference(module);
  bind_folds(module);
  bind_classifier(module);
  bind_features(module);
  bind_groups(module);
  bind_lasso(module);
  bind_sgd(module);
  bind_summary(module);
  bind_pages(module);
  bind_table(module);
  bind_result(module);
  bind_theory(module);
  bind_lab(module);
}
