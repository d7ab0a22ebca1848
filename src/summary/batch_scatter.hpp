#pragma once

#include "system/scatter.hpp"

namespace ridgeback::engine {

/// The scatter of rows that will not be read again, with low parts. It keeps the accuracy promise
/// in every direction once merged with `held`, which may have no rows.
Scatter batch_scatter(const Rows& rows, const Scatter& held);

}  // namespace ridgeback::engine
