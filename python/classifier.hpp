#pragma once

#include <nanobind/nanobind.h>

namespace ridgeback::python {

void bind_classifier(nanobind::module_& module);

}  // namespace ridgeback::python
