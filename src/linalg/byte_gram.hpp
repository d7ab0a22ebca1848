#pragma once

#include <cstdint>
#include <functional>

#include "linalg/backend.hpp"

namespace ridgeback::linalg {

/// Whether the processor multiplies bytes four at a time, as with AVX-512's VNNI.
bool multiplies_bytes();

/// Writes some of a row's entries, side by side. Several threads call it.
using ByteRow = std::function<void(Index row, Range columns, std::int8_t* target)>;

/// The lower triangle of the rows' products with each other, exactly; the upper is 0. It needs
/// multiplies_bytes().
Array byte_gram(const Backend& backend, Index rows, Index columns, const ByteRow& read);

}  // namespace ridgeback::linalg
