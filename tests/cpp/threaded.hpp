#pragma once

#include <doctest/doctest.h>

#include <array>
#include <functional>
#include <future>
#include <random>

#include "ridgeback/execution.hpp"

namespace ridgeback::test {

inline Eigen::MatrixXd normal(Index rows, Index cols, unsigned seed) {
  std::mt19937 bits(seed);
  std::normal_distribution<double> draw;
  return Eigen::MatrixXd::NullaryExpr(rows, cols, [&] { return draw(bits); });
}

/// Runs a job on one thread, and then twice at once on three threads each, which is what the thread
/// sanitizer needs to see. The two have the same bits, and the first's result, which is returned.
inline Eigen::MatrixXd on_threads(const std::function<Eigen::MatrixXd(const Execution&)>& job,
                                  double tolerance = 1e-8) {
  const Execution three{.threads = 3};
  std::future<Eigen::MatrixXd> beside = std::async(std::launch::async, job, three);
  const Eigen::MatrixXd shared = job(three);
  CHECK(shared == beside.get());
  Eigen::MatrixXd alone = job({.threads = 1});
  CHECK((shared - alone).norm() < tolerance * alone.norm());
  return alone;
}

}  // namespace ridgeback::test
