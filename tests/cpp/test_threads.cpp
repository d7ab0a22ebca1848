// Each route that shares work among threads, at about the least size at which it does.

#include <Eigen/SparseCore>
#include <ridgeback/ridgeback.hpp>

#include "threaded.hpp"

namespace {

using namespace ridgeback;
using Eigen::MatrixXd;
using test::normal;
using test::on_threads;

struct ThreadedProblem {
  ThreadedProblem(Index rows, Index cols, Index targets = 1)
      : x(normal(rows, cols, 1)), y(normal(rows, targets, 2)) {
    y.colwise() += 3 * x.col(0);
  }

  [[nodiscard]] Data data() const { return {x, y}; }

  MatrixXd x, y;
};

MatrixXd slopes(const Fit& fit) { return fit.model.coefficients.to_eigen(); }

/// The coefficients, of which the first must be near the 3 that made y.
void check_fit(const Data& data, const Options& options, double tolerance = 1e-8) {
  const auto job = [&](const Execution& execution) {
    Options own = options;
    own.execution = execution;
    return slopes(fit(data, own));
  };
  const MatrixXd found = on_threads(job, tolerance);
  CHECK(found.col(0).cwiseAbs().maxCoeff() == found(0));
  if (data.x.rows > 2 * data.x.cols) CHECK(found(0) == doctest::Approx(3).epsilon(0.1));
}

const Options one_penalty{.penalty = Penalties::alpha({1})};
const Tuning short_grid{.grid = Penalties::alpha({1, 30})};

}  // namespace

TEST_SUITE("threads") {
  TEST_CASE("tall data: one penalty, leave-one-out, folds, scores and float") {
    const ThreadedProblem tall(12'000, 24, 3);
    const Eigen::VectorXd weights = normal(12'000, 1, 3).cwiseAbs();
    const Eigen::Matrix<float, -1, -1, Eigen::RowMajor> single = tall.x.cast<float>();
    check_fit({tall.x, tall.y, weights}, one_penalty);
    check_fit(tall.data(), {}, 1e-6);
    check_fit({single, tall.y}, {.tuning = short_grid}, 1e-4);
    check_fit(tall.data(),
              {.tuning = {.grid = short_grid.grid, .folds = Folds::shuffled(12'000, 3)}});
    check_fit(tall.data(), {.tuning = {.grid = short_grid.grid, .score = Score::absolute_error}});
    check_fit(tall.data(), {.penalty = one_penalty.penalty, .solver = Solver::conjugate_gradients},
              1e-3);
  }

  TEST_CASE("dependent columns, an extreme row and a nearly exact fit") {
    ThreadedProblem hard(12'000, 24);
    hard.x.col(22) = hard.x.col(21) + 1e-7 * hard.x.col(22);
    hard.x.col(23) = hard.x.col(20);
    hard.x(77, 5) = 1e7;
    hard.y = 3 * hard.x.col(0) + 1e-9 * normal(12'000, 1, 4);
    check_fit(hard.data(), {.penalty = Penalties::alpha({0})});
    check_fit(hard.data(), {.tuning = short_grid});
  }

  TEST_CASE("many columns, wide data and many targets") {
    check_fit(ThreadedProblem(1000, 410).data(), one_penalty);
    check_fit(ThreadedProblem(120, 2000).data(), {.tuning = short_grid});
    const ThreadedProblem many(200, 30, 700);
    check_fit(many.data(), {.tuning = {.per_target = true}}, 1e-6);
    check_fit(many.data(), {.tuning = {.grid = short_grid.grid, .folds = Folds::blocked(200, 3)}});
  }

  TEST_CASE("the tridiagonal form of wide data") {
    const ThreadedProblem wide(620, 1300);
    on_threads([&](const Execution& execution) {
      const Fit found = fit(wide.data(), {.tuning = short_grid, .execution = execution});
      CHECK(found.report.method == "tridiagonal");
      return slopes(found);
    });
  }

  TEST_CASE("sparse data: direct, iterated, the lasso and stochastic gradients") {
    ThreadedProblem dense(8000, 60);
    dense.x = (dense.x.array().abs() > 1.3).select(dense.x, 0);
    dense.y = 3 * dense.x.col(0) + normal(8000, 1, 2);
    const Eigen::SparseMatrix<double> by_columns = dense.x.sparseView();
    const Eigen::SparseMatrix<double, Eigen::RowMajor> by_rows = by_columns;
    for (const Data& data : {Data{by_columns, dense.y}, Data{by_rows, dense.y}, dense.data()}) {
      check_fit(data, {.tuning = short_grid});
      check_fit(data, {.tuning = short_grid, .solver = Solver::conjugate_gradients}, 1e-3);
      const auto lasso = [&](const Execution& execution) {
        const LassoOptions options{.grid_size = 8, .execution = execution};
        return slopes(tune_lasso(data, Folds::blocked(8000, 3), options).fit);
      };
      CHECK(on_threads(lasso, 1e-4)(0) == doctest::Approx(3).epsilon(0.1));
      const auto pass = [&](const Execution& execution) {
        return slopes(fit_sgd(data, {.execution = execution}));
      };
      CHECK(on_threads(pass)(0) == doctest::Approx(3).epsilon(0.1));
    }
  }

  TEST_CASE("the lasso on wide data with several targets") {
    const ThreadedProblem wide(150, 2000, 3);
    const auto job = [&](const Execution& execution) {
      const LassoOptions options{.penalties = Penalties::alpha({0.3}), .execution = execution};
      return slopes(fit_lasso(wide.data(), options));
    };
    CHECK(on_threads(job, 1e-4).row(0).minCoeff() > 2);
  }

  TEST_CASE("feature maps, kernels and their predictions") {
    const ThreadedProblem tall(4000, 4), small(450, 4);
    const auto check_predictions = [](const ThreadedProblem& problem, const auto& make_model) {
      const auto job = [&](const Execution& execution) {
        return make_model(execution).predict(problem.x, execution).to_eigen();
      };
      CHECK((on_threads(job, 1e-7) - problem.y).norm() < 0.5 * problem.y.norm());
    };
    const auto map = FeatureMap::learn(tall.data(), {{Polynomial{}}, {Splines{}}, {Fourier{20}}});
    check_predictions(tall, [&](const Execution& execution) {
      return fit(tall.data(), {{.map = map}, {}, short_grid, execution}).model;
    });
    check_predictions(tall, [&](const Execution& execution) {
      return fit_kernel(tall.data(), {.components = 60}, {{}, {}, short_grid, execution}).model;
    });
    check_predictions(small, [&](const Execution& execution) {
      return fit_kernel(small.data(), {}, {{}, {}, short_grid, execution}).model;
    });
  }

  TEST_CASE("groups of terms, shared and for each target") {
    const ThreadedProblem many(300, 30, 80);
    Groups groups{{"signal", "noise"}, std::vector<Index>(30, 1)};
    groups.of_terms[0] = 0;
    for (const bool per_target : {false, true}) {
      const auto job = [&](const Execution& execution) {
        return slopes(fit_groups(many.data(), groups, {{}, per_target, execution}).fit);
      };
      CHECK(on_threads(job, 1e-5).row(0).mean() == doctest::Approx(3).epsilon(0.05));
    }
  }

  TEST_CASE("robust errors, intervals and classes") {
    const ThreadedProblem tall(8000, 24);
    const MatrixXd errors = on_threads([&](const Execution& execution) -> MatrixXd {
      const Path path(tall.data(), {}, execution);
      return infer(path, one_penalty.penalty, {Covariance::hc3})[0].std_errors;
    });
    CHECK(errors.mean() == doctest::Approx(1 / std::sqrt(8000)).epsilon(0.05).scale(0));

    const Path path(tall.data());
    const Model model = path.fit(one_penalty.penalty).model;
    const std::vector<Uncertainty> known = uncertainties(path, one_penalty.penalty);
    const MatrixXd widths = on_threads([&](const Execution& execution) -> MatrixXd {
      const Intervals found = predict_intervals(model, known, tall.x, {}, execution);
      return found.upper - found.lower;
    });
    CHECK(widths.mean() == doctest::Approx(2 * 1.96).epsilon(0.05));

    const MatrixXd labels = (tall.y.array() > 0).cast<double>();
    const MatrixXd predicted = on_threads([&](const Execution& execution) {
      return fit_classifier({tall.x, labels}, {{"no", "yes"}}, {{}, {}, short_grid, execution})
          .classifier.predict(tall.x, execution);
    });
    CHECK((predicted - labels).cwiseAbs().mean() < 0.15);
  }

  TEST_CASE("summaries that are shared, merged and replayed") {
    const ThreadedProblem tall(12'000, 24);
    const auto batch = [&](Index first, Index count) {
      return Data{MatrixView(tall.x).middle_rows(first, count),
                  MatrixView(tall.y).middle_rows(first, count)};
    };
    Summary shared;  // Its last rows are still waiting to be summed.
    shared.update(batch(0, 3000));
    shared.update(batch(3000, 10));
    const MatrixXd whole = slopes(fit(tall.data(), one_penalty));
    CHECK(on_threads([&](const Execution& execution) {
            static_cast<void>(shared.fit({.execution = execution}));
            Summary all;
            all.update(batch(3010, 8990), execution);
            all.merge(shared, execution);
            return slopes(all.fit({.penalty = one_penalty.penalty, .execution = execution}));
          }).isApprox(whole, 1e-10));
    const Batches halves = [&](const auto& visit) {
      for (const Index first : {0, 6000}) visit(batch(first, 6000));
    };
    CHECK(on_threads([&](const Execution& execution) {
            return slopes(fit_batches(halves, {.tuning = short_grid, .execution = execution}));
          }).isApprox(slopes(fit(tall.data(), {.tuning = short_grid})), 1e-10));
  }

  TEST_CASE("every experiment of the lab") {
    on_threads([](const Execution& execution) {
      std::vector<double> all;
      for (const lab::Result& result :
           lab::run_all({.n = 40, .d = 6, .repeats = 6, .points = 5, .execution = execution})) {
        for (const auto& [name, value] : result.values) {
          const auto* curve = std::get_if<Eigen::VectorXd>(&value);
          if (curve != nullptr && curve->allFinite()) all.push_back(std::atan(curve->sum()));
        }
      }
      return MatrixXd(MatrixXd::Map(all.data(), std::ssize(all), 1));
    });
  }

  TEST_CASE("a worker's fault, and an interruption, reach the caller") {
    ThreadedProblem tall(12'000, 24);
    int asked = 0;
    const Execution stopping{.threads = 3, .interrupted = [&] { return ++asked > 0; }};
    // On a new thread, which has not asked within the last twentieth of a second.
    auto stopped =
        std::async(std::launch::async, [&] { return fit(tall.data(), {.execution = stopping}); });
    CHECK_THROWS_AS(stopped.get(), Interrupted);
    tall.x(11'990, 3) = tall.x(7000, 2) = NAN;
    CHECK_THROWS_WITH(static_cast<void>(fit(tall.data(), {.execution = {.threads = 3}})),
                      doctest::Contains("7000"));
  }
}
