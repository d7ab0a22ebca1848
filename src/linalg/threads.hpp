#pragma once

#include <functional>

#include "ridgeback/execution.hpp"

namespace ridgeback::linalg {

/// The thread count that `execution` asks for.
int thread_count(const Execution& execution);

/// Calls body(task, worker) for each task in [0, tasks) with BLAS held to one thread.
///
/// Worker k of `workers` takes the k-th contiguous share of the tasks, in order, so sums kept for
/// each worker are reproducible. The exception of the earliest task that threw is rethrown.
/// `interrupted`, if given, is polled between tasks.
void parallel_for(Index tasks, int workers, const std::function<void(Index, int)>& body,
                  const std::function<bool()>& interrupted = {});

/// Holds BLAS at a thread count while it lives. The limit is process-wide and changes the bits of
/// a result, so scopes that want different counts take turns. An inner scope does nothing.
class BlasThreads {
 public:
  explicit BlasThreads(int count);
  ~BlasThreads();
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;

 private:
  bool outermost_;
};

}  // namespace ridgeback::linalg
