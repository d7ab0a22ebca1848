#include "solvers/validation.hpp"

#include <cmath>

#include "validation/scores.hpp"

namespace ridgeback::engine {
namespace {

/// √(wᵢ/W) times the errors of one target, in y's units. They are not divided by the fitted
/// target's spread, since a constant one has none.
RowMatrix weighted_errors(const ScaledDesign& test, const RowMatrix& u, Index target) {
  const Scaling::Side& y = test.scaling.y;
  Reader reader(test.rows);
  const VectorXd centred =
      (reader.read(Part::targets, {0, test.rows.rows}, {target, 1}).to_eigen().array() -
       y.centres[target]) *
      test.root_shares.array();
  return (test.times(u) * -y.spreads[target]).colwise() + centred;
}

/// Calls visit(penalties) on a few at a time, which bounds the memory that their errors take.
void in_batches(Index penalties, const std::function<void(Range)>& visit) {
  constexpr Index batch = 16;
  for (Index first = 0; first < penalties; first += batch)
    visit({first, std::min(batch, penalties - first)});
}

}  // namespace

Averages held_out_scores(const ScaledDesign& test, Score score, Index penalties,
                         const std::function<Solutions(Index target)>& solve) {
  const Index targets = test.rows.targets;
  const VectorXd& roots = test.root_shares;
  Averages all{MatrixXd(penalties, targets), MatrixXd(penalties, targets)};
  std::vector<Solutions> kept;
  for (Index k = 0; k < targets; ++k) {
    if (score != Score::squared_error) {
      kept.push_back(solve(k));
      continue;
    }
    in_batches(penalties, [&, solutions = solve(k)](Range some) {
      const RowMatrix losses = weighted_errors(test, solutions(some), k).cwiseAbs2();
      const Eigen::RowVectorXd means = losses.colwise().sum();
      all.means.col(k).segment(some.first, some.size) = means;
      all.standard_errors.col(k).segment(some.first, some.size) =
          (losses - roots.cwiseAbs2().lazyProduct(means)).colwise().norm();
    });
  }
  if (kept.empty()) return all;
  // Accuracy compares a row's targets, so the other scores take all targets at once.
  const Columns& y = test.scaling.y.columns;
  const VectorXd inverse_roots = (roots.array() > 0).select(roots.cwiseInverse(), 0);
  in_batches(penalties, [&](Range some) {
    MatrixXd errors(test.rows.rows, some.size * targets);
    for (Index k = 0; k < targets; ++k) {
      errors(Eigen::indexing::all, Eigen::seqN(k, some.size, targets)) =
          inverse_roots.asDiagonal() * weighted_errors(test, kept[k](some), k) / y.unit[k];
    }
    const Averages found = Judged{test.rows, y}.scores_of_errors(score, std::move(errors));
    all.means.middleRows(some.first, some.size) = found.means;
    all.standard_errors.middleRows(some.first, some.size) = found.standard_errors;
  });
  return all;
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
