#pragma once

#include <cstdint>

#include "ridgeback/lab.hpp"
#include "ridgeback/theory.hpp"
#include "theory/random.hpp"

namespace ridgeback::lab {

using stats::Purpose;
using stats::Random;
using stats::span_of;

/// Means over the repeats, with their standard errors.
struct Estimate {
  Eigen::VectorXd mean;
  Eigen::VectorXd error;

  Estimate() = default;
  explicit Estimate(Index size) : mean(size), error(size) {}
  /// Copies entry `from` of another estimate to entry `to`.
  void take(Index to, const Estimate& other, Index from = 0) {
    mean[to] = other.mean[from];
    error[to] = other.error[from];
  }
};

/// The means and spreads of several quantities, gathered batch by batch.
class Moments {
 public:
  Moments() = default;
  /// `samples` is repeats × quantities.
  explicit Moments(const Eigen::MatrixXd& samples);
  void merge(const Moments& other);
  [[nodiscard]] Estimate estimate() const;

 private:
  double count_ = 0;
  Eigen::VectorXd mean_;
  Eigen::VectorXd squares_;  // About the mean.
};

struct Simulation {
  Index repeats = 0;
  std::uint64_t seed = 0;
  Noise noise = Noise::gaussian;
  /// If positive, each repeat adds its own normal draw of this deviation to every entry of θ*.
  double prior_deviation = 0;
  bool training = false;  ///< Also measure the error on the y that was fitted.
  bool test = false;      ///< Also measure the error on a y with fresh noise.
  bool gain = false;      ///< Also measure the excess risk less that of least squares.
  Execution execution;
};

/// One entry a penalty; empty where not asked for.
struct Simulated {
  Estimate excess;
  Estimate training;
  Estimate test;
  /// Each draw of the noise is paired with its negative, which cancels the term that is linear in
  /// it.
  Estimate gain;
};

/// Φθ, summed in an order that does not depend on the platform.
Eigen::VectorXd signal_of(const Eigen::Ref<const Eigen::MatrixXd>& design,
                          const Eigen::VectorXd& theta);

/// For each repeat, draws y = Φθ* + ε and fits it at every penalty. `problem` holds the
/// factorisation of `design`. Repeat r takes its noise from stream r, whatever the threads.
Simulated simulate(const Eigen::Ref<const Eigen::MatrixXd>& design, const Eigen::VectorXd& theta,
                   const theory::Problem& problem, const Eigen::VectorXd& lambdas,
                   const Simulation& simulation);

}  // namespace ridgeback::lab
