#pragma once

// What the rest of the engine knows of CUDA. No CUDA header is included outside this folder.

#include "linalg/backend.hpp"

namespace ridgeback::linalg {

/// Works on the calling thread's current device and its default stream. Throws DeviceError if this
/// build has no CUDA or the machine has no card.
std::shared_ptr<const Backend> make_cuda_backend(const Execution& execution);

/// The index of the card that holds an array. Throws InvalidInput unless it is the current one.
int card_holding(const MatrixView& array);

/// How many bytes of the host's input may be kept on the card between passes.
Index room_on_card();

/// Waits for all work on the card, on every stream.
void wait_for_card() noexcept;

}  // namespace ridgeback::linalg
