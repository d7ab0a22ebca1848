#include "linalg/pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace ridgeback::linalg {
namespace {

thread_local bool is_in_pool = false;

/// Waits a little without sleeping, as the next job or the last share is usually near.
template <class Ready>
bool spin_until(Ready ready) {
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::microseconds(500);
  while (!ready()) {
    if (Clock::now() > end) return false;
    std::this_thread::yield();
  }
  return true;
}

class Pool {
 public:
  void run(int shares, int threads, const std::function<void(int)>& body) {
    Job job{.body = body, .shares = shares, .unfinished = shares};
    std::unique_lock lock = locked();
    grow(threads - 1);
    open_.push_back(&job);
    int share = take(job);
    lock.unlock();
    for (int woken = 1; woken < threads; ++woken) posted_.notify_one();
    while (true) {
      body(share);
      --job.unfinished;
      lock = locked();
      if (job.begun == shares) break;
      share = take(job);
      lock.unlock();
    }
    lock.unlock();
    const auto is_done = [&] { return job.unfinished == 0; };
    if (spin_until(is_done)) return;
    lock.lock();
    finished_.wait(lock, is_done);
  }

 private:
  struct Job {
    const std::function<void(int)>& body;
    int shares;
    int begun = 0;
    std::atomic<int> unfinished;
  };

  /// The lock is held for less time than falling asleep takes.
  std::unique_lock<std::mutex> locked() {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!spin_until([&] { return lock.try_lock(); })) lock.lock();
    return lock;
  }

  int take(Job& job) {
    if (job.begun + 1 == job.shares) std::erase(open_, &job);
    has_jobs_ = !open_.empty();
    return job.begun++;
  }

  void grow(int threads) {
    try {
      for (; threads_ < threads; ++threads_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
    }
  }

  [[noreturn]] void serve() {
    is_in_pool = true;
    while (true) {
      const bool is_wanted = spin_until([&] { return has_jobs_.load(); });
      std::unique_lock lock = locked();
      if (!is_wanted && open_.empty()) posted_.wait(lock);
      if (open_.empty()) continue;
      Job& job = *open_.front();
      const int share = take(job);
      lock.unlock();
      job.body(share);
      if (--job.unfinished > 0) continue;
      // The job may be gone by now. The lock keeps its caller from missing the signal.
      lock = locked();
      finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_, finished_;
  std::vector<Job*> open_;  // With shares that nobody has begun.
  std::atomic<bool> has_jobs_ = false;
  int threads_ = 0;
};

/// It outlives its threads. A forked child has none of them, and starts anew.
Pool& pool() {
  static Pool* shared = [] {
    pthread_atfork(nullptr, nullptr, [] { shared = new Pool; });
    return new Pool;
  }();
  return *shared;
}

}  // namespace

void run_shares(int shares, int threads, const std::function<void(int)>& run) {
  if (threads > 1) return pool().run(shares, threads, run);
  for (int share = 0; share < shares; ++share) run(share);
}

bool is_pool_thread() { return is_in_pool; }

}  // namespace ridgeback::linalg
