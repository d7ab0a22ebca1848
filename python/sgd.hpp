#pragma once

#include "bindings.hpp"

namespace ridgeback::python {

void bind_sgd(nb::module_& module);

}  // namespace ridgeback::python
