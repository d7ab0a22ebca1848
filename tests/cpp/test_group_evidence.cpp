#include <doctest/doctest.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <random>

#include "validation/groups/group_evidence.hpp"

using Eigen::MatrixXd;
using Eigen::VectorXd;
using namespace ridgeback;

namespace {

/// The marginal likelihood from its definition, on the n × n side, with each σ² at its best.
double log_evidence(const MatrixXd& x, const MatrixXd& y, const VectorXd& alphas) {
  const auto rows = static_cast<double>(x.rows());
  MatrixXd covariance = x.lazyProduct((alphas.cwiseInverse().asDiagonal() * x.transpose()).eval());
  covariance.diagonal().array() += 1;
  const Eigen::LLT<MatrixXd> factor(covariance);
  double sum = 0;
  for (Index k = 0; k < y.cols(); ++k) {
    const VectorXd target = y.col(k);
    sum -= factor.matrixLLT().diagonal().array().log().sum() +
           rows / 2 * std::log(target.dot(factor.solve(target)) / target.squaredNorm());
  }
  return sum;
}

}  // namespace

TEST_CASE("group penalties end at a maximum of the marginal likelihood") {
  int vanished = 0;
  for (int seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    const auto draw = [&](Index rows, Index cols) {
      return MatrixXd(MatrixXd::NullaryExpr(rows, cols, [&] { return normal(random); }));
    };
    const Index rows = seed % 2 == 0 ? 90 : 40, groups = 6, width = 1 + seed % 12;
    // One draw a statement, since compilers differ in the order of operands.
    const VectorXd common = draw(rows, 1);
    MatrixXd x = draw(rows, groups * width).colwise() + common;
    MatrixXd y = draw(rows, 1 + seed % 3);
    y += x.leftCols(2 * width).lazyProduct(draw(2 * width, 1 + seed % 3));
    x.leftCols(width) *= 1e4;
    engine::GroupedSummary summary{x.transpose().lazyProduct(x), x.transpose().lazyProduct(y),
                                   y.colwise().squaredNorm(), static_cast<double>(rows)};
    for (Index j = 0; j < x.cols(); ++j) summary.groups.push_back(j / width);

    const engine::GroupPenalties found = engine::tune_groups(summary);
    CHECK(found.converged);
    CHECK(found.steps < 100);
    const double best = log_evidence(x, y, found.alphas(summary.groups));
    CHECK(std::abs(found.log_evidence - best) < 0.01);
    for (Index g = 0; g < groups; ++g) {
      vanished += g >= 2 && std::isinf(found.alphas[g]);
      for (const double factor : {0.8, 1.25}) {
        VectorXd moved = found.alphas;
        moved[g] = factor * std::min(moved[g], 1e5);
        if (g > 0) CHECK(log_evidence(x, y, moved(summary.groups)) < best + 1e-3);
      }
    }
  }
  CHECK(vanished > 40);  // Of 96 useless groups; by chance, some are not useless on these rows.
}
