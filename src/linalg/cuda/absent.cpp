// Linked in place of the CUDA back end when that is not built.

#include "linalg/cuda/cuda_backend.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::linalg {

std::shared_ptr<const Backend> make_cuda_backend(const Execution& /*execution*/) {
  throw DeviceError("the device cuda was asked for, but this Ridgeback was built without CUDA; ",
                    "use the device cpu");
}

}  // namespace ridgeback::linalg
