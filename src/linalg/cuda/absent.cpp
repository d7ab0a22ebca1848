// Linked in place of the CUDA back end when that is not built.

#include "linalg/cuda/cuda_backend.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::linalg {
namespace {

[[noreturn]] void refuse() {
  throw DeviceError("the device cuda was asked for, but this Ridgeback was built without CUDA; ",
                    "build it with -DRIDGEBACK_CUDA=ON, or use the device cpu");
}

}  // namespace

std::shared_ptr<const Backend> make_cuda_backend(const Execution& /*execution*/) { refuse(); }
int card_holding(const MatrixView& /*array*/) { refuse(); }
Index room_on_card() { refuse(); }
void wait_for_card() noexcept {}

}  // namespace ridgeback::linalg
