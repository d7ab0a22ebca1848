#pragma once

#include <nanobind/nanobind.h>

#include "ridgeback/arrow.hpp"

namespace ridgeback::python {

/// What a table's `__arrow_c_stream__` returned. The capsule keeps the struct, but not its content.
ArrowArrayStream* stream_in(const nanobind::capsule& capsule);

void bind_table(nanobind::module_& module);

}  // namespace ridgeback::python
