#pragma once

#include <functional>

#include "ridgeback/array.hpp"

namespace ridgeback {

/// How far one pass over the data has come. A job makes several.
struct Progress {
  enum class Stage { reading, computing };
  Stage stage = Stage::computing;
  Index done = 0;    ///< Rows or, in some passes, columns.
  double share = 0;  ///< Of the pass, from 0 to 1; NaN if its length is unknown, as for a pipe.
};

/// Where work runs. The same input, device and thread count give the same bits.
struct Execution {
  /// 0 takes BLAS's limit: every core, unless the user has set it, as by OMP_NUM_THREADS.
  int threads = 0;
  Device device = Device::cpu;
  /// Asked on the calling thread, about 20 times a second. True ends the work with Interrupted.
  std::function<bool()> interrupted;
  /// Told after each block of a pass on the processor, by one thread at a time.
  std::function<void(const Progress&)> progress;
};

}  // namespace ridgeback
