#pragma once

#include <functional>

#include "ridgeback/array.hpp"

namespace ridgeback {

/// Where work runs. The same input, device and thread count give the same bits.
struct Execution {
  /// 0 takes the smaller of OpenMP's limit and BLAS's: every core unless the user has set either.
  int threads = 0;
  Device device = Device::cpu;
  /// Asked on the calling thread, about 20 times a second. True ends the work with Interrupted.
  std::function<bool()> interrupted;
};

}  // namespace ridgeback
