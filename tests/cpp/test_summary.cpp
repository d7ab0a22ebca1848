#include <doctest/doctest.h>

#include "ridgeback/batches.hpp"

namespace {

using namespace ridgeback;

struct Rows {
  Eigen::MatrixXd x = Eigen::MatrixXd::Random(1500, 4);
  Eigen::VectorXd y = x.rowwise().sum() + Eigen::VectorXd::Random(1500);

  [[nodiscard]] Data batch(Index first, Index count) const {
    return {MatrixView(x).middle_rows(first, count), MatrixView(y).middle_rows(first, count)};
  }
};

bool agree(const Fit& a, const Fit& b) {
  return a.model.coefficients.to_eigen().isApprox(b.model.coefficients.to_eigen(), 1e-9) &&
         a.model.intercepts.isApprox(b.model.intercepts, 1e-8);
}

}  // namespace

TEST_CASE("merged summaries give the fit on all rows") {
  const Rows rows;
  Summary first, second;
  first.update(rows.batch(0, 1200));
  second.update(rows.batch(1200, 0));
  second.update(rows.batch(1200, 300));
  first.merge(second);
  const Options ridge{.penalty = Penalties::lambda({0.1})};
  CHECK(first.rows() == 1500);
  CHECK(agree(first.fit(ridge), fit(rows.batch(0, 1500), ridge)));
  CHECK(first.fit().selection->curve.criterion == Criterion::gcv);
  CHECK_THROWS_AS(static_cast<void>(first.fit({.objective = {.degree = 2}})), InvalidInput);
  CHECK_THROWS_AS(static_cast<void>(Summary().fit(ridge)), InvalidInput);
}

TEST_CASE("replayed batches give leave-one-out, with a third pass for an extreme row") {
  Rows rows;
  rows.x.row(700) *= 1e6;
  int passes = 0;
  const Batches batches = [&](const auto& visit) {
    ++passes;
    for (Index first = 0; first < 1500; first += 500) visit(rows.batch(first, 500));
  };
  const Options grid{.tuning = {.grid = Penalties::alpha({0.1, 100})}};
  const Fit ours = fit_batches(batches, grid), whole = fit(rows.batch(0, 1500), grid);
  CHECK(passes == 3);
  CHECK(agree(ours, whole));
  CHECK(ours.selection->curve.scores.isApprox(whole.selection->curve.scores, 1e-8));
}
