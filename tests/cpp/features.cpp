#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

#include "linalg/backend.hpp"
#include "ridgeback/ridgeback.hpp"

namespace {

using namespace ridgeback;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using linalg::Pointwise;

MatrixXd spread(Index rows, Index cols, double step) {
  return MatrixXd::NullaryExpr(rows, cols, [&](Index i, Index j) {
    return std::sin(step * double((i + 1) * (i + 7 * j + 2)));
  });
}

TEST_CASE("distances match their sums at every edge of a tile" * doctest::test_suite("kernels")) {
  for (const Index rows : {1, 7, 32, 43, 70}) {
    const MatrixXd a = spread(rows, 5, 0.3), b = spread(rows + 2, 5, 0.7);
    MatrixXd squared(rows, rows + 2), absolute(rows, rows + 2);
    linalg::plain_backend(Device::cpu).distances(a, b, linalg::Distance::squared, squared);
    linalg::plain_backend(Device::cpu).distances(a, b, linalg::Distance::absolute, absolute);
    for (Index j = 0; j < b.rows(); ++j) {
      const MatrixXd gaps = a.rowwise() - b.row(j);
      CHECK(squared.col(j).isApprox(gaps.rowwise().squaredNorm(), 1e-15));
      CHECK(absolute.col(j).isApprox(gaps.cwiseAbs().rowwise().sum(), 1e-15));
    }
  }
}

TEST_CASE("the exponential and the cosine are good to rounding" * doctest::test_suite("kernels")) {
  const VectorXd values = VectorXd::LinSpaced(20'003, 0, 15).cwiseAbs2();
  VectorXd decays = values, waves = -values, far{{231, 1e30, HUGE_VAL}};
  const linalg::Backend& backend = linalg::plain_backend(Device::cpu);
  backend.apply(decays, {.function = Pointwise::Function::exponential, .scale = -1});
  backend.apply(far, {.function = Pointwise::Function::exponential, .scale = -1});
  backend.apply(waves, {.function = Pointwise::Function::cosine});
  long double worst = 0;
  for (Index i = 0; i < values.size(); ++i) {
    const long double v = values[i];
    worst = std::max({worst, std::abs(decays[i] / std::exp(-v) - 1),
                      std::abs(waves[i] - std::cos(2 * std::numbers::pi_v<long double> * v))});
  }
  CHECK(worst < 5e-16);
  CHECK(far.isZero(0));
}

TEST_CASE("a custom function stands beside the built-in maps") {
  const MatrixXd x = spread(200, 3, 0.3);
  const VectorXd y = 2 * x.col(0).cwiseProduct(x.col(1)).array() - 3 * x.col(2).array().exp() + 1;
  const Custom exponential{1, [](const auto& rows, auto terms) { terms = rows.array().exp(); }};
  const Data data{x, y};
  const auto map =
      FeatureMap::learn(data, {{Polynomial{.powers = false}, {0, 1}}, {exponential, {2}}});
  const Model model =
      fit(data, {.objective = {.map = map}, .penalty = Penalties::lambda({0})}).model;
  CHECK(model.coefficients.to_eigen().isApprox(Eigen::Vector4d(0, 0, 2, -3), 1e-12));
  CHECK(model.predict(x).to_eigen().isApprox(y, 1e-12));
  CHECK_THROWS_WITH_AS((void)model.predict(x.leftCols(2)), doctest::Contains("fitted on 3"),
                       InvalidInput);
  CHECK_THROWS_WITH_AS((void)fit(data, {.objective = {.degree = 2, .map = map}}),
                       doctest::Contains("both a feature map and a degree"), InvalidInput);
}

TEST_CASE("a path on a kernel's objective leaves rows out as refits do") {
  const MatrixXd x = spread(30, 2, 0.3);
  const VectorXd y = (3 * x.col(0)).array().sin();
  const Penalties penalty = Penalties::alpha({0.01});
  const Path path({x, y}, kernel_objective({x, y}, {}));
  const KernelFit refit = fit_kernel({x.bottomRows(29), y.tail(29)}, {}, {.penalty = penalty});
  CHECK(path.held_out(penalty).predictions(0, 0) ==
        doctest::Approx(refit.model.predict(x).to_eigen()(0)).epsilon(1e-10));
}

}  // namespace
