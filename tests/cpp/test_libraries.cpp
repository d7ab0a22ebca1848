// The engine beside libraries that differ from the one that the tests link.

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <future>
#include <latch>
#include <utility>

#include "linalg/blas.hpp"
#include "linalg/lapack.hpp"
#include "linalg/threads.hpp"

namespace {

using namespace ridgeback;

constexpr int every_core = 16;
thread_local int own_limit = every_core;

/// Stands in for a routine, whose arguments it ignores.
int limit_in_call = 0;
[[gnu::no_sanitize("undefined")]] void note_limit() { limit_in_call = own_limit; }

/// While it lives, the library keeps a limit for each thread and none for the process, as MKL does.
struct LimitForEachThread {
  LimitForEachThread() {
    linalg::library().limits = {
        .own = {
            {[] { return own_limit; }, [](int count) { return std::exchange(own_limit, count); }}}};
  }
  ~LimitForEachThread() { linalg::library() = real; }
  LimitForEachThread(const LimitForEachThread&) = delete;
  LimitForEachThread& operator=(const LimitForEachThread&) = delete;

  linalg::Library real = linalg::library();
};

}  // namespace

TEST_CASE("every worker holds its own limit at 1, and knows the caller's") {
  const LimitForEachThread library;
  for (const int users : {1, 2}) {
    own_limit = users;
    const int expected = linalg::thread_count({});
    CHECK(expected <= users);
    std::latch side_by_side(3);
    std::atomic<int> faults = 0;
    linalg::parallel_for(3, 3, [&](Index, int) {
      side_by_side.arrive_and_wait();
      faults += static_cast<int>(own_limit != 1 || linalg::thread_count({}) != expected);
    });
    CHECK(faults == 0);
    CHECK(own_limit == users);
  }
}

TEST_CASE("scopes that overlap each restore their own thread's limit") {
  const LimitForEachThread library;
  std::latch first_is_in(1), second_is_in(1), first_is_out(1);
  std::future<std::pair<int, int>> second = std::async(std::launch::async, [&] {
    int inside = 0;
    first_is_in.wait();
    {
      const linalg::BlasThreads single(1);
      second_is_in.count_down();
      first_is_out.wait();
      inside = own_limit;
    }
    return std::pair(inside, own_limit);
  });
  own_limit = 5;
  {
    const linalg::BlasThreads single(1);
    first_is_in.count_down();
    second_is_in.wait();
  }
  first_is_out.count_down();
  CHECK(second.get() == std::pair(1, every_core));
  CHECK(own_limit == 5);
}

TEST_CASE("libraries with unlike shared limits are all held, and each gets its own back") {
  static std::array<int, 2> counts;
  counts = {4, 1};
  const LimitForEachThread restores;
  linalg::library().limits = {};
  linalg::library().limits.add_shared([] { return counts[0]; }, [](int n) { counts[0] = n; });
  linalg::library().limits.add_shared([] { return counts[1]; }, [](int n) { counts[1] = n; });
  {
    const linalg::BlasThreads single(1);
    CHECK(counts == std::array{1, 1});
  }
  CHECK(counts == std::array{4, 1});
  CHECK(linalg::thread_count({}) == 1);
}

TEST_CASE("a call outside any scope runs on one thread") {
  const LimitForEachThread library;
  own_limit = 5;
  linalg::library().dtrsv = reinterpret_cast<void*>(&note_limit);
  Eigen::MatrixXd one = Eigen::MatrixXd::Ones(1, 1);
  linalg::blas::solve_lower(one, false, one);
  CHECK(limit_in_call == 1);
  CHECK(own_limit == 5);
}

TEST_CASE("a forked child keeps off OpenMP's threads") {
  const LimitForEachThread library;
  const auto limit_in_scope = [] {
    const linalg::BlasThreads several(4);
    return own_limit;
  };
  CHECK(limit_in_scope() == 4);
  const pid_t child = fork();
  if (child == 0) _exit(limit_in_scope());
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == 1);
}

TEST_CASE("an SVD whose workspace LAPACK cannot count is left to the other method") {
  // The first order at which the documented 4n² + 7n passes 2³¹. The cells are never touched.
  constexpr Index order = 23'170;
  const linalg::Library real = linalg::library();
  linalg::library().dgesdd = reinterpret_cast<void*>(&note_limit);
  linalg::blas::Svd result;
  limit_in_call = 0;
  CHECK_FALSE(linalg::blas::gesdd(Eigen::MatrixXd(order, order), result));
  linalg::library() = real;
  CHECK(limit_in_call == 0);
}
