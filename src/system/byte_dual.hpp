#pragma once

#include "system/system.hpp"

namespace ridgeback::engine {

/// The dual form's Gram matrix from exact products of bytes, centred afterwards. Empty unless the
/// terms are bytes under one penalty, the processor has such products, and centring keeps the
/// digits.
Array byte_gram_of_rows(const System& system);

}  // namespace ridgeback::engine
