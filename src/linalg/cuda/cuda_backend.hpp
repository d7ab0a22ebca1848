#pragma once

#include "linalg/backend.hpp"

namespace ridgeback::linalg {

/// Throws DeviceError if this build has no CUDA or the machine has no card.
std::shared_ptr<const Backend> make_cuda_backend(const Execution& execution);

}  // namespace ridgeback::linalg
