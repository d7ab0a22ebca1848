#include "linalg/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "linalg/address_space.hpp"
#include "linalg/blas.hpp"
#include "linalg/lapack.hpp"
#include "linalg/pool.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::linalg {
namespace {

struct BlasGate {
  std::mutex mutex;
  std::condition_variable released;
  int holders = 0;
  int count = 0;       // What the holders asked for.
  int user_count = 0;  // What they found.
  int owed_count =
      0;  // In a forked child, the limit that the parent's holders would have restored.

  int users_limit() {
    if (owed_count > 0) library().set_threads(std::exchange(owed_count, 0));
    return holders > 0 ? user_count : library().get_threads();
  }
};

BlasGate* shared_gate = nullptr;
thread_local bool inside_gate = false;
thread_local bool inside_team = false;

BlasGate& gate() {
  static std::once_flag once;
  std::call_once(once, [] {
    shared_gate = new BlasGate;
    // A forked child has none of the gate's holders, so it starts with a new one.
    pthread_atfork(nullptr, nullptr, [] {
      const int owed = shared_gate->holders > 0 ? shared_gate->user_count : 0;
      shared_gate = new BlasGate;
      shared_gate->owed_count = owed;
    });
  });
  return *shared_gate;
}

/// Has BLAS take its first buffer while there is known to be room.
void reserve_blas_buffer() {
  [[maybe_unused]] static const bool is_reserved = [] {
    if (address_space_left() < blas_buffer_bytes) throw std::bad_alloc();
    double factor = 1;
    return blas::potrf({&factor, 1, 1, 1, 1});
  }();
}

/// Fewer threads than workers take the workers' shares in turn, with the same result.
int threads_with_room(int workers) {
  const double more = address_space_left() / 2 / reserved_bytes_a_thread;
  return static_cast<int>(std::min<double>(workers, 1 + more));
}

}  // namespace

void poll(const std::function<bool()>& interrupted) {
  using Clock = std::chrono::steady_clock;
  thread_local Clock::time_point next;
  if (!interrupted || is_pool_thread() || Clock::now() < next) return;
  if (interrupted()) throw Interrupted("interrupted");
  next = Clock::now() + std::chrono::milliseconds(50);
}

int thread_count(const Execution& execution) {
  constexpr int most = 1024;
  if (execution.threads < 0 || execution.threads > most) {
    throw InvalidInput("threads is ", execution.threads, "; give 1 to ", most,
                       ", or 0 for every core");
  }
  reserve_blas_buffer();
  if (execution.threads > 0) return execution.threads;
  BlasGate& blas = gate();
  const std::lock_guard lock(blas.mutex);
  return std::max(1, blas.users_limit());
}

BlasThreads::BlasThreads(int count) : outermost_(!inside_gate && !inside_team) {
  if (!outermost_) return;
  BlasGate& blas = gate();
  std::unique_lock lock(blas.mutex);
  blas.released.wait(lock, [&] { return blas.holders == 0 || blas.count == count; });
  if (blas.holders == 0) {
    blas.user_count = blas.users_limit();
    if (count != blas.user_count) library().set_threads(count);
    blas.count = count;
  }
  ++blas.holders;
  inside_gate = true;
}

BlasThreads::~BlasThreads() {
  if (!outermost_) return;
  inside_gate = false;
  BlasGate& blas = gate();
  const std::lock_guard lock(blas.mutex);
  if (--blas.holders > 0) return;
  if (blas.count != blas.user_count) library().set_threads(blas.user_count);
  blas.released.notify_all();
}

bool is_worker() { return inside_team; }

void parallel_for(Index tasks, int workers, const std::function<void(Index, int)>& body,
                  const std::function<bool()>& interrupted) {
  const BlasThreads single(1);
  if (workers <= 1 || tasks <= 1) {
    for (Index task = 0; task < tasks; ++task) {
      poll(interrupted);
      body(task, 0);
    }
    return;
  }
  workers = static_cast<int>(std::min<Index>(workers, tasks));
  std::vector<std::exception_ptr> failures(workers);
  std::atomic<int> first_failed = workers;
  run_shares(workers, inside_team ? 1 : threads_with_room(workers), [&](int worker) {
    const bool was_inside = std::exchange(inside_team, true);
    try {
      const Index end = tasks * (worker + 1) / workers;
      for (Index task = tasks * worker / workers; task < end && worker < first_failed; ++task) {
        poll(interrupted);
        body(task, worker);
      }
    } catch (...) {
      failures[worker] = std::current_exception();
      int first = first_failed;
      while (worker < first && !first_failed.compare_exchange_weak(first, worker)) {
      }
    }
    inside_team = was_inside;
  });
  if (first_failed < workers) std::rethrow_exception(failures[first_failed]);
}

}  // namespace ridgeback::linalg
