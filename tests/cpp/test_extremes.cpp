// Scales that double cannot square. Without the sanitizers, a fault here may pass unseen.

#include "ridgeback/fit.hpp"
#include "threaded.hpp"

using namespace ridgeback;

TEST_CASE("a spectrum beyond the range of double is refused") {
  Eigen::MatrixXd x = test::normal(20, 3, 1);
  const Eigen::MatrixXd y = test::normal(20, 1, 2);
  x.col(0) *= 1e235;
  CHECK_THROWS_WITH(static_cast<void>(fit({x, y})), doctest::Contains("rescale"));
}

TEST_CASE("a row that outweighs all others beyond rounding is the fit") {
  const Eigen::Vector4d x(1e-95, 1e-306, -3e231, 1e-314), y(157, -7, 2, 5);
  const Eigen::Vector4d weights(1e-154, 1e-154, 1e218, 1e161);
  const Fit found = fit({x, y, weights}, {.objective = {.standardize = true}});
  CHECK(found.model.predict(x).to_eigen()(2) == doctest::Approx(2));
}
