#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "linalg/pool.hpp"

using ridgeback::linalg::run_shares;

TEST_CASE("every share runs once, whoever else calls and however long the pool has slept") {
  std::atomic<int> faults = 0;
  const auto call = [&] {
    for (int round = 0; round < 300; ++round) {
      std::vector<int> runs(1 + round % 7);
      run_shares(static_cast<int>(runs.size()), 1 + round % 4, [&](int share) {
        if (round % 100 == 2) std::this_thread::sleep_for(std::chrono::milliseconds(share));
        ++runs[share];
      });
      for (const int count : runs) faults += static_cast<int>(count != 1);
    }
  };
  {
    const std::jthread second(call), third(call);
    call();
  }
  CHECK(faults == 0);
}

TEST_CASE("shares run side by side") {
  std::atomic<bool> has_begun = false;
  run_shares(2, 2, [&](int share) {
    if (share == 0) return has_begun.wait(false);
    has_begun = true;
    has_begun.notify_one();
  });
  CHECK(has_begun);
}
