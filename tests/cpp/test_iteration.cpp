// What only C++ can ask of the iterative solvers.

#include <doctest/doctest.h>

#include <Eigen/SparseCore>
#include <random>

#include "ridgeback/ridgeback.hpp"

using namespace ridgeback;
using Eigen::MatrixXd;

namespace {

struct Problem {
  Problem(Index rows, Index columns) {
    std::minstd_rand bits;  // NOLINT(bugprone-random-generator-seed)
    std::normal_distribution<double> normal;
    x.resize(rows, columns);
    y.setConstant(rows, 2, 50);
    for (double& value : y.reshaped()) value += normal(bits);
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < rows; ++i) {
        x(i, j) = bits() % 3 == 0 ? (1 + normal(bits)) * double(1 + j % 4) : 0;
        y(i, j % 2) += x(i, j) / double(1 + j);
      }
    }
  }
  MatrixXd x, y;
};

MatrixXd coefficients(const Fit& fit) { return fit.model.coefficients.to_eigen(); }

}  // namespace

TEST_CASE("an Eigen sparse matrix gives the dense fit, with powers too") {
  const Problem p(60, 10);
  const Eigen::SparseMatrix<double> by_columns = p.x.sparseView();
  for (const int degree : {1, 2}) {
    const Options options{.objective = {.degree = degree}};
    const Fit dense = fit({p.x, p.y}, options), sparse = fit({by_columns, p.y}, options);
    CHECK(coefficients(sparse).isApprox(coefficients(dense), 1e-9));
    CHECK(
        sparse.model.predict(by_columns).to_eigen().isApprox(dense.model.predict(p.x).to_eigen()));
  }
}

TEST_CASE("the observer sees every step, each nearer to the solution") {
  const Problem p(200, 12);
  Options options{.penalty = Penalties::lambda({0})};
  const MatrixXd exact = coefficients(fit({p.x, p.y}, options));
  const MatrixXd centred = p.x.rowwise() - p.x.colwise().mean();
  std::vector<double> errors;
  options.solver = Solver::conjugate_gradients;
  options.iteration = {.tolerance = 1e-10, .observer = [&](const Step& step) {
                         CHECK(step.number == std::ssize(errors) + 1);
                         errors.push_back(centred.lazyProduct(step.coefficients - exact).norm());
                       }};
  const Convergence convergence = *fit({p.x, p.y}, options).report.convergence;
  CHECK(convergence.converged);
  CHECK(std::ssize(errors) == std::ranges::max(convergence.steps));
  CHECK(errors.size() <= 12);
  CHECK(std::ranges::is_sorted(errors, std::greater{}));
  CHECK(errors.back() < 1e-8 * errors.front());
}

TEST_CASE("one Krylov run for each fold gives the errors of direct refits") {
  for (const Problem& p : {Problem(100, 15), Problem(30, 60)}) {
    const std::vector<double> alphas{30, 0.01, 1, 1e5};
    const Objective objective{.standardize = p.x.rows() == 30};
    const Fit tuned = fit({p.x, p.y}, {.objective = objective,
                                       .tuning = {.grid = Penalties::alpha(alphas)},
                                       .solver = Solver::conjugate_gradients,
                                       .iteration = {.tolerance = 1e-12}});
    MatrixXd expected = MatrixXd::Zero(4, 2);
    for (const auto& [train, test] : Folds::shuffled(p.x.rows(), 5).splits) {
      const auto all = Eigen::indexing::all;
      const MatrixXd x = p.x(train, all), y = p.y(train, all), held_out = p.x(test, all);
      for (Index l = 0; l < 4; ++l) {
        const Model model = fit({x, y}, {objective, Penalties::alpha({alphas[l]})}).model;
        const MatrixXd errors = model.predict(held_out).to_eigen() - p.y(test, all);
        expected.row(l) += errors.colwise().squaredNorm() / double(p.x.rows());
      }
    }
    CHECK(tuned.selection->curve.folds == 5);
    CHECK(tuned.selection->curve.scores.isApprox(expected, 1e-9));
  }
}

TEST_CASE("a path's intercepts and coefficients are those of single fits") {
  const Problem p(40, 70);
  const std::vector<LassoPath> paths = lasso_paths({p.x, p.y}, {.grid_size = 6, .grid_depth = 0.1});
  const Fit single = fit_lasso({p.x, p.y}, {.penalties = Penalties::lambda({paths[1].lambdas[4]})});
  CHECK(paths[1].coefficients.col(4).isApprox(coefficients(single).col(1), 1e-9));
  CHECK(paths[1].intercepts[4] == doctest::Approx(single.model.intercepts[1]).epsilon(1e-10));
}

TEST_CASE("the lasso refuses a CUDA device") {
  const Problem p(40, 5);
  CHECK_THROWS_WITH_AS(static_cast<void>(lasso_paths({p.x, p.y}, {.execution = {1, Device::cuda}})),
                       doctest::Contains("cannot run on a CUDA device"), DeviceError);
}
