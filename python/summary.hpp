#pragma once

#include "bindings.hpp"

namespace ridgeback::python {

void bind_summary(nb::module_& module);

}  // namespace ridgeback::python
