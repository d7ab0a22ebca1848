// The check of finished coefficients, on routes that are broken on purpose.

#include <doctest/doctest.h>

#include <Eigen/Cholesky>
#include <cmath>

#include "solvers/direct/factors/cholesky.hpp"
#include "solvers/direct/factors/projection.hpp"
#include "solvers/direct/solution.hpp"
#include "system/input.hpp"

using namespace ridgeback;
using namespace ridgeback::engine;

namespace {

MatrixXd scattered(Index rows, Index cols, double phase) {
  return MatrixXd::NullaryExpr(rows, cols, [&](Index i, Index j) {
    return std::sin(phase * std::pow(double(1 + i + j * rows), 2));
  });
}

struct Problem {
  Problem(Index rows, Index cols, Index targets)
      : x(scattered(rows, cols, 1)), y(scattered(rows, targets, 2)) {}

  /// The fit of a route that claims to be exact, though `spoil` changes each of its solutions.
  [[nodiscard]] Fit fit_by(const std::function<void(MatrixXd&)>& spoil) const {
    const Objective objective{.fit_intercept = false};
    const Rows rows = checked_rows({x, y}, objective, {});
    const System system(rows, objective, plan(rows, false, Purpose::path));
    const VectorXd alphas = system.internal_alphas(VectorXd::Ones(y.cols()));
    const Cholesky factor(system, alphas[0]);
    const auto solve = [&](const MatrixView& right, Range) {
      MatrixXd z = system.backend().download(factor.solve(right));
      spoil(z);
      return system.backend().clone(z);
    };
    return finish(system, {solve(right_sides(system), {}), alphas, 0, factor.condition(), solve},
                  system.order());
  }

  [[nodiscard]] double error_of(const Fit& fit) const {
    MatrixXd gram = x.transpose().lazyProduct(x);
    gram.diagonal().array() += 1;
    const MatrixXd exact = gram.llt().solve(x.transpose().lazyProduct(y).eval());
    return (fit.model.coefficients.to_eigen() - exact).norm() / exact.norm();
  }

  MatrixXd x, y;
};

const std::vector<Problem>& problems() {
  static const std::vector<Problem> all{{3000, 12, 1}, {400, 12, 90}, {30, 900, 2}, {30, 90, 90}};
  return all;
}

}  // namespace

TEST_CASE("the answer itself is checked, and not only the route's solver") {
  for (const Problem& problem : {Problem{20, 10, 90}, Problem{30, 90, 90}, Problem{300, 12, 1}}) {
    bool is_first = true;
    const Fit fit =
        problem.fit_by([&](MatrixXd& z) { z *= std::exchange(is_first, false) ? 0.9 : 1; });
    CHECK(problem.error_of(fit) < 1e-10);
  }
}

TEST_CASE("a right answer passes its check without reading the rows") {
  for (const Problem& problem : problems()) {
    const Fit fit = problem.fit_by([](MatrixXd&) {});
    CHECK(fit.report.refinement_steps == 0);
    CHECK(fit.report.accuracy_warning.empty());
    CHECK(problem.error_of(fit) < 1e-12);
  }
}

TEST_CASE("an answer that is slightly off is mended") {
  for (const Problem& problem : problems()) {
    const Fit fit = problem.fit_by([](MatrixXd& z) { z.row(3) *= 1 + 1e-6; });
    CHECK(fit.report.refinement_steps > 0);
    CHECK(fit.report.accuracy_warning.empty());
    CHECK(problem.error_of(fit) < 1e-10);
  }
}

TEST_CASE("a route that misses a direction is found out, though its refinement converges") {
  for (const Problem& problem : problems()) {
    const Fit fit = problem.fit_by([](MatrixXd& z) { z.row(3).setZero(); });
    CHECK_FALSE(fit.report.accuracy_warning.empty());
  }
}
