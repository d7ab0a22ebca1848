#pragma once

#include <functional>
#include <optional>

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

/// Throws Interrupted if the callback says so. Asks it at most 20 times a second.
void poll(const std::function<bool()>& interrupted);

/// Whether this thread is one of several workers of a parallel_for.
bool is_worker();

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

/// The BLAS threads that suit the factorisation of a matrix of the given order. BLAS never spreads
/// the smallest ones, so for them the limit is left alone. Its threads spin while they wait, which
/// on a busy machine costs more than they gain on any but the largest.
class LapackThreads {
 public:
  LapackThreads(Index order, int threads) {
    if (order > 32) scope_.emplace(order >= 2000 ? threads : 1);
  }

 private:
  std::optional<BlasThreads> scope_;
};

}  // namespace ridgeback::linalg
