#pragma once

#include "data/row_source.hpp"

namespace ridgeback::data {

enum class Part { terms, targets };

/// Throws InvalidInput, naming the first NaN or infinity, if these rows hold one. It is slow: call
/// it once a sum has shown that something is wrong.
void require_finite(const RowSource& source, Part part, Range rows);

}  // namespace ridgeback::data
