#include "solve/validation.hpp"

#include <cmath>

#include "fit/scores.hpp"

namespace ridgeback::engine {

Curve curve_over_folds(const std::vector<MatrixXd>& errors, VectorXd weights) {
  const Index count = std::ssize(errors), penalties = errors[0].rows();
  if (weights.size() == 0) weights.setOnes(count);
  weights /= weights.sum();
  ErrorSums sums = MatrixXd::Zero(3 * penalties, errors[0].cols());
  const auto part = [&](Index k) {
    return sums(Eigen::seqN(k, penalties, 3), Eigen::indexing::all);
  };
  // About the first fold's errors, so that their squares do not cancel.
  for (Index fold = 1; fold < count; ++fold) {
    const MatrixXd weighted = weights[fold] * (errors[fold] - errors[0]);
    part(0) += weighted;
    part(1) += weights[fold] * weighted;
    part(2) += weighted.cwiseAbs2();
  }
  Averages found =
      average(linalg::plain_backend(Device::cpu), sums, count, 1, weights.squaredNorm());
  return {.criterion = Criterion::folds,
          .scores = errors[0] + found.means,
          .standard_errors = std::move(found.standard_errors),
          .folds = count};
}

Folds default_folds(const Rows& rows, std::uint64_t seed) {
  constexpr Index count = 5, many_rows = 100'000;
  Folds folds = Folds::shuffled(rows.rows, std::min(count, rows.rows), seed);
  if (rows.positive_rows >= many_rows) folds.splits.resize(1);
  return folds;
}

VectorXd falling_grid(double top, double depth, Index count) {
  const auto last = static_cast<double>(std::max<Index>(count - 1, 1));
  return VectorXd::NullaryExpr(count,
                               [&](Index l) { return top * std::pow(depth, double(l) / last); });
}

}  // namespace ridgeback::engine
