#pragma once

// Under `ulimit -v` or `ulimit -d`, as on many clusters, memory counts once it is reserved.
// OpenBLAS reserves much for each thread, and when it cannot, it ends the process or, in older
// versions, tries for ever. So the room is checked before it asks.

namespace ridgeback::linalg {

/// OpenBLAS's buffer, of which it takes one for each of its own threads and each that calls it.
constexpr double blas_buffer_bytes = 129 << 20;
/// That, a stack, and a heap of malloc's.
constexpr double reserved_bytes_a_thread = 256 << 20;

/// The lower of the two limits in bytes, and what is left under them; infinite if neither is set.
[[nodiscard]] double address_space_limit();
[[nodiscard]] double address_space_left();

}  // namespace ridgeback::linalg
