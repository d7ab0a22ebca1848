// ridgeback/folds.hpp in Python.

#include "ridgeback/folds.hpp"

#include "bindings.hpp"

namespace ridgeback::python {

void bind_folds(nb::module_& module) {
  using Rows = nb::ndarray<const Index, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  nb::class_<Folds>(module, "Folds")
      .def(nb::init<>())
      .def_static("blocked", &Folds::blocked)
      .def("add", [](Folds& folds, const Rows& train, const Rows& test) {
        folds.splits.push_back({{train.data(), train.data() + train.size()},
                                {test.data(), test.data() + test.size()}});
      });
}

}  // namespace ridgeback::python
