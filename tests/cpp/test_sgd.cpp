#include <doctest/doctest.h>

#include "ridgeback/constrained.hpp"
#include "ridgeback/sgd.hpp"

using namespace ridgeback;

TEST_CASE("two steps of stochastic gradients, and what leaves a pass unchanged") {
  const Eigen::Vector2d x(1, 2), y(4, 6);
  SgdOptions options{.objective = {.fit_intercept = false}, .step = 0.125, .shuffle = false};
  SgdState state;
  const Fit fit = partial_fit_sgd(state, {x, y}, options);
  // θ goes from 0 to 0.5, and then by 0.125 · 2 · (6 − 1) to 1.75.
  CHECK(fit.model.coefficients.to_eigen()(0) == doctest::Approx((0 + 0.5 + 1.75) / 3));

  const Eigen::Vector2d spoilt(1, NAN);
  CHECK_THROWS_AS(partial_fit_sgd(state, {x, spoilt}, options), InvalidInput);
  options.execution.device = Device::cuda;
  CHECK_THROWS_WITH_AS(partial_fit_sgd(state, {x, y}, options),
                       doctest::Contains("cannot run on a CUDA device"), DeviceError);
  CHECK(state.rows == 2);
  CHECK(state.iterate(0) == 1.75);
}

TEST_CASE("a norm constraint on one column cuts its coefficient") {
  const Eigen::Vector2d x(-1, 1), y(7, 13);
  const Model model = fit_constrained({x, y}, 2).model;
  CHECK(model.coefficients.to_eigen()(0) == doctest::Approx(2));
  CHECK(model.intercepts[0] == doctest::Approx(10));
  CHECK(model.lambdas[0] == doctest::Approx(0.5));
}
