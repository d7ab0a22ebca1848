#include "fit/outlying_rows.hpp"

#include <numeric>

#include "data/outliers.hpp"
#include "fit/criteria.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::engine {
namespace {

constexpr Index most_rows = 16;

/// What turns a curve's score into a loss that is never negative: 1 − R² in place of −R².
double loss_at_zero(const Curve& curve) { return curve.score == Score::r2 ? 1 : 0; }

/// Where k equal losses dwarf the rest, their mean has a standard error of 1/√k times itself.
bool has_dominant_losses(const Curve& curve) {
  if ((curve.criterion != Criterion::leave_one_out && curve.criterion != Criterion::folds) ||
      curve.score == Score::correlation || curve.score == Score::accuracy)
    return false;
  return (std::sqrt(double(most_rows)) * curve.standard_errors.rowwise().mean().array() >
          curve.scores.rowwise().mean().array() + loss_at_zero(curve))
      .any();
}

/// Target k's score at an alpha, interpolated in log α between the nearest points of the curve.
double score_at(const Curve& curve, Index k, double alpha) {
  Index below = 0, above = 0;
  curve.alphas.minCoeff(&below);
  curve.alphas.maxCoeff(&above);
  for (Index l = 0; l < curve.alphas.size(); ++l) {
    const double point = curve.alphas[l];
    if (point <= alpha && point > curve.alphas[below]) below = l;
    if (point >= alpha && point < curve.alphas[above]) above = l;
  }
  const double span = std::log(curve.alphas[above] / curve.alphas[below]);
  return std::lerp(curve.scores(below, k), curve.scores(above, k),
                   span > 0 ? std::log(alpha / curve.alphas[below]) / span : 0);
}

/// Whether the first fit's larger penalties add over 2% to the loss on the second's rows. The
/// loss's standard error would be too high a bar, as both penalties are judged on the same rows.
bool was_dictated(const Fit& tuned, const Fit& retuned) {
  const Selection& selection = retuned.selection.value();
  double cost = 0;
  for (Index k = 0; k < selection.scores.size(); ++k) {
    if (const double alpha = tuned.model.alphas[k]; alpha > retuned.model.alphas[k])
      cost += score_at(selection.curve, k, alpha) - selection.scores[k];
  }
  return cost > 0.02 * (selection.scores.array() + loss_at_zero(selection.curve)).sum();
}

bool is_among(const std::vector<Outlier>& outliers, Index row) {
  return std::ranges::find(outliers, row, &Outlier::row) != outliers.end();
}

}  // namespace

std::vector<Outlier> suspect_rows(const Rows& rows, const Curve& curve) {
  if (rows.is_kernel || !has_dominant_losses(curve)) return {};
  std::vector<Index> terms(rows.terms);
  std::iota(terms.begin(), terms.end(), 0);
  std::vector<std::pair<double, Outlier>> cells;
  for (const data::ColumnOutliers& column : data::find_outliers(*rows.source, Part::terms, terms)) {
    // A value that many rows share is no extrapolation for any of them.
    if (column.count > most_rows) continue;
    for (const Outlier& cell : column.cells)
      cells.emplace_back(column.bulk.distance(cell.value), cell);
  }
  std::ranges::stable_sort(cells, std::greater{}, [](const auto& cell) { return cell.first; });
  const Index most = std::clamp<Index>(rows.positive_rows / 20, 1, most_rows);
  std::vector<Outlier> suspects;
  for (const auto& [distance, cell] : cells) {
    if (std::ssize(suspects) < most && !is_among(suspects, cell.row)) suspects.push_back(cell);
  }
  return suspects;
}

Fit undictated(const Rows& rows, Fit tuned, const Retune& retune) {
  std::vector<Outlier> suspects = suspect_rows(rows, tuned.selection.value().curve);
  if (suspects.empty()) return tuned;
  try {
    Fit retuned = retune(suspects);
    if (!was_dictated(tuned, retuned)) return tuned;
    retuned.selection.value().outliers = std::move(suspects);
    return retuned;
  } catch (const InvalidInput&) {
    return tuned;  // Without those rows, some fold has too few left to be scored.
  }
}

Folds never_testing(Folds folds, const std::vector<Outlier>& outliers) {
  for (Split& split : folds.splits) {
    for (const Outlier& outlier : outliers) {
      if (std::erase(split.test, outlier.row) == 0) continue;
      const auto is_later = [&](Index row) { return row > outlier.row; };
      split.train.insert(std::ranges::find_if(split.train, is_later), outlier.row);
    }
  }
  std::erase_if(folds.splits, [](const Split& split) { return split.test.empty(); });
  return folds;
}

Curve leave_others_out(const Decomposition& decomposition, const std::vector<Outlier>& outliers,
                       const VectorXd& alphas, Score score) {
  std::vector<Index> others(decomposition.system.rows.rows);
  std::iota(others.begin(), others.end(), 0);
  std::erase_if(others, [&](Index row) { return is_among(outliers, row); });
  Averages found =
      leave_rows_out(decomposition, decomposition.system.internal_alphas(alphas), score, others);
  return {.alphas = alphas,
          .scores = std::move(found.means),
          .standard_errors = std::move(found.standard_errors)};
}

}  // namespace ridgeback::engine
