#pragma once

// What the rest of the engine knows of CUDA. No CUDA header is included outside this folder.

#include "linalg/backend.hpp"
#include "ridgeback/front_end.hpp"

namespace ridgeback::linalg {

/// Works on the calling thread's current device and its default stream. Throws DeviceError if this
/// build has no CUDA or the machine has no card.
std::shared_ptr<const Backend> make_cuda_backend(const Execution& execution);

/// How many bytes of the host's input may be kept on the card between passes.
Index room_on_card();

}  // namespace ridgeback::linalg
