#pragma once

#include <nanobind/nanobind.h>

namespace ridgeback::python {

void bind_groups(nanobind::module_& module);

}  // namespace ridgeback::python
