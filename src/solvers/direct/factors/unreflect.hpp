#pragma once

#include "system/system.hpp"

namespace ridgeback::engine {

/// Takes vectors of the dual form back to all rows, by undoing the reflection that removed the
/// intercept. They fill the first order() rows of `vectors`, and the row after those is 0.
void unreflect(const System& system, const linalg::Output& vectors);

}  // namespace ridgeback::engine
