#include "ridgeback/lab.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "lab/experiment.hpp"
#include "ridgeback/error.hpp"

namespace {

using namespace ridgeback;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using lab::Noise;
using stats::Purpose;

VectorXd draws(Index count, Noise noise, Purpose purpose, Index stream, double deviation = 1) {
  VectorXd values(count);
  stats::Random(5, purpose, stream).fill(stats::span_of(values), noise, deviation);
  return values;
}

double distribution(Noise noise, double x) {
  if (noise == Noise::gaussian) return std::erfc(-x / std::sqrt(2)) / 2;
  if (noise == Noise::uniform) return std::clamp(0.5 + x / std::sqrt(12), 0.0, 1.0);
  const double tail = std::exp(-std::abs(x) * std::sqrt(2)) / 2;
  return x < 0 ? tail : 1 - tail;
}

}  // namespace

TEST_CASE("each noise follows its law, into the tails") {
  constexpr Index count = 2'000'000;
  for (const Noise noise : {Noise::gaussian, Noise::uniform, Noise::laplace}) {
    const VectorXd values = draws(count, noise, Purpose::noise, 0);
    for (int quarter = -17; quarter <= 17; ++quarter) {
      const double share = distribution(noise, quarter / 4.0);
      const double below = (values.array() < quarter / 4.0).count();
      CHECK(std::abs(below - count * share) <= 4 * std::sqrt(count * share * (1 - share)));
    }
    const VectorXd next = draws(count, noise, Purpose::noise, 1);
    CHECK(std::abs(values.dot(next)) < 4 * std::sqrt(count));
    CHECK(std::abs(values.head(count - 1).dot(values.tail(count - 1))) < 4 * std::sqrt(count));
  }
}

TEST_CASE("a simulation equals fitting each of its draws with the engine") {
  for (const auto& [n, d] : {std::pair<Index, Index>{300, 4}, {6, 9}}) {
    MatrixXd x = draws(n * d, Noise::uniform, Purpose::design, 0).reshaped(n, d);
    x.col(1) = x.col(0);
    const VectorXd theta = draws(d, Noise::gaussian, Purpose::theta, 0);
    const VectorXd lambdas = Eigen::Vector3d(0, 0.05, 3);
    const lab::Simulation simulation{.repeats = 70,
                                     .seed = 5,
                                     .noise = Noise::laplace,
                                     .prior_deviation = 0.3,
                                     .training = true,
                                     .test = true};
    const lab::Simulated simulated =
        lab::simulate(x, theta, theory::from_design(x, theta, 0.7), lambdas, simulation);
    for (Index l = 0; l < lambdas.size(); ++l) {
      MatrixXd errors(simulation.repeats, 3);
      for (Index r = 0; r < simulation.repeats; ++r) {
        const VectorXd signal = x * (theta + draws(d, Noise::gaussian, Purpose::prior, r, 0.3));
        const VectorXd y = signal + draws(n, Noise::laplace, Purpose::noise, r, 0.7);
        const VectorXd fresh = signal + draws(n, Noise::laplace, Purpose::fresh_noise, r, 0.7);
        const Options options{.objective = {.fit_intercept = false},
                              .penalty = Penalties::lambda({lambdas[l]})};
        const VectorXd fitted = fit({x, y}, options).model.predict(x).to_eigen();
        errors.row(r) << (fitted - signal).squaredNorm(), (fitted - y).squaredNorm(),
            (fitted - fresh).squaredNorm();
      }
      errors /= n;
      Index column = 0;
      for (const auto* estimate : {&simulated.excess, &simulated.training, &simulated.test}) {
        const Eigen::ArrayXd each = errors.col(column++);
        const double error = std::sqrt((each - each.mean()).square().sum() / (70 * 69));
        CHECK(estimate->mean[l] == doctest::Approx(each.mean()).epsilon(1e-11));
        CHECK(estimate->error[l] == doctest::Approx(error).epsilon(1e-11));
      }
    }
  }
}

TEST_CASE("a series whose sizes disagree is refused by every renderer") {
  const Chart chart{.series = {{.x = VectorXd::Zero(3), .y = VectorXd::Zero(2)}}};
  CHECK_THROWS_AS((void)to_svg(chart), InvalidInput);
  CHECK_THROWS_AS((void)to_json(chart), InvalidInput);
  CHECK_THROWS_AS((void)to_html({.sections = {{.charts = {chart}}}}), InvalidInput);
}

TEST_CASE("the lab can be interrupted") {
  const lab::Settings settings{.repeats = 1'000'000,
                               .execution = {.interrupted = [] { return true; }}};
  CHECK_THROWS_AS((void)lab::run("bias-variance", settings), Interrupted);
}
