#include "linalg/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "linalg/address_space.hpp"
#include "linalg/blas.hpp"
#include "linalg/control_groups.hpp"
#include "linalg/lapack.hpp"
#include "linalg/pool.hpp"
#include "linalg/thread_limits.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::linalg {
namespace {

struct BlasGate {
  std::mutex mutex;
  std::condition_variable released;
  int holders = 0;
  int count = 0;       // What the holders asked for.
  int user_count = 0;  // The least of the shared limits that they found, or 0 if there are none.
  std::unique_ptr<HeldLimits> limits;

  int users_limit() {
    if (holders > 0) return user_count;
    limits.reset();  // In a forked child, those that the parent's holders would have restored.
    return least_of(library().limits.shared);
  }
};

BlasGate* shared_gate = nullptr;
thread_local std::optional<OwnThreads> held;  // While this thread is one of the gate's holders.
thread_local bool inside_team = false;

BlasGate& gate() {
  static std::once_flag once;
  std::call_once(once, [] {
    shared_gate = new BlasGate;
    // A forked child has none of the gate's holders, so it starts with a new one.
    pthread_atfork([] { shared_gate->mutex.lock(); }, [] { shared_gate->mutex.unlock(); },
                   [] { shared_gate = new BlasGate{.limits = std::move(shared_gate->limits)}; });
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
  // BLAS counts the cores that the process may run on, but not the share of their time that it has.
  static const int quota = processor_quota("/", std::getenv("OMP_NUM_THREADS"));
  BlasGate& blas = gate();
  const std::lock_guard lock(blas.mutex);
  int limit = tighter(blas.users_limit(), OwnThreads::users_limit());
  if (limit == 0) limit = static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, tighter(limit, quota));
}

BlasThreads::BlasThreads(int count) : outermost_(!held && !inside_team) {
  if (!outermost_) return;
  count = OwnThreads::usable(count);
  BlasGate& blas = gate();
  std::unique_lock lock(blas.mutex);
  blas.released.wait(lock, [&] { return blas.holders == 0 || blas.count == count; });
  blas.user_count = blas.users_limit();
  blas.count = count;
  // Around the shared limit's change, which in some versions of OpenBLAS moves this thread's too.
  held.emplace(count, OwnThreads::users_limit());
  try {
    if (blas.holders == 0)
      blas.limits = std::make_unique<HeldLimits>(library().limits.shared, count);
  } catch (...) {
    held.reset();
    throw;
  }
  ++blas.holders;
}

BlasThreads::~BlasThreads() {
  if (!outermost_) return;
  BlasGate& blas = gate();
  const std::lock_guard lock(blas.mutex);
  if (--blas.holders == 0) {
    blas.limits.reset();
    blas.released.notify_all();
  }
  held.reset();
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
  const int users_limit = OwnThreads::users_limit();
  run_shares(workers, inside_team ? 1 : threads_with_room(workers), [&](int worker) {
    const bool was_inside = std::exchange(inside_team, true);
    try {
      const OwnThreads own(1, users_limit);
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
