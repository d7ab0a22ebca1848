#include "validation/outlying_rows.hpp"

#include <limits>
#include <numeric>

#include "data/outliers.hpp"
#include "system/input.hpp"
#include "validation/criteria.hpp"

namespace ridgeback::engine {
namespace {

constexpr Index most_rows = 16;

// A value that many rows share is no extrapolation for any of them. A term that lies one range out
// can already dictate the penalty. A target does not, and its error belongs in the held-out one.
constexpr data::Outlying outlying_term{.least_gap = 1, .most_cells = most_rows};
constexpr data::Outlying outlying_target{.most_cells = most_rows};

/// What turns a curve's score into a loss that is never negative: 1 − R² in place of −R².
double loss_at_zero(const Curve& curve) { return curve.score == Score::r2 ? 1 : 0; }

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

/// Whether the second fit's penalty predicts the suspects better than the largest penalty
/// does. They are then large rows that follow the trend of the others, and no slips. With a share f
/// of the rows, their losses are the first curve less (1 − f) times the second.
bool follow_the_trend(const Fit& tuned, const Fit& retuned, double share) {
  const Curve& all = tuned.selection.value().curve;
  const Curve& others = retuned.selection.value().curve;
  if (all.score == Score::r2) return false;
  const auto loss = [&](Index k, double alpha) {
    return score_at(all, k, alpha) - (1 - share) * score_at(others, k, alpha);
  };
  const double largest = std::min(all.alphas.maxCoeff(), others.alphas.maxCoeff());
  double own = 0, of_mean = 0;
  for (Index k = 0; k < all.scores.cols(); ++k) {
    own += loss(k, retuned.model.alphas[k]);
    of_mean += loss(k, largest);
  }
  return own < of_mean;
}

/// An exact kernel's terms are its entries, and in a narrow one each column has an outlier. But a
/// row that lies far out shows on the diagonal, which is constant where the kernel is bounded.
std::vector<data::ColumnOutliers> outliers_on_diagonal(const Rows& rows) {
  const std::vector<Index> counted = rows.positive_indices();
  Reader reader(rows);
  VectorXd diagonal(counted.size());
  for (Index i = 0; i < diagonal.size(); ++i) {
    const Range row{counted[i], 1}, own{rows.source->original_row(counted[i]), 1};
    diagonal[i] = rows.backend->download(reader.read(Part::terms, row, own))(0);
  }
  auto found =
      data::find_outliers(*data::array_rows({.x = diagonal}), Part::terms, {0}, outlying_term);
  for (data::ColumnOutliers& column : found) {
    for (Outlier& cell : column.cells) {
      cell.row = counted[cell.row];
      cell.term = rows.source->original_row(cell.row);
    }
  }
  return found;
}

std::vector<data::ColumnOutliers> outliers_in(const Rows& rows, Part part) {
  if (part == Part::terms && rows.is_kernel) return outliers_on_diagonal(rows);
  std::vector<Index> columns(rows.count(part));
  std::iota(columns.begin(), columns.end(), 0);
  return data::find_outliers(*rows.source, part, columns,
                             part == Part::terms ? outlying_term : outlying_target);
}

/// Whether there is a fold, and each tests as many rows of positive weight as the score needs.
bool can_be_scored(const Rows& rows, const Folds& folds, Score score) {
  const std::vector<Index> positive = rows.positive_indices();
  const auto has_weight = [&](Index row) { return std::ranges::binary_search(positive, row); };
  return !folds.splits.empty() && std::ranges::all_of(folds.splits, [&](const Split& split) {
    return std::ranges::count_if(split.test, has_weight) >= (score == Score::r2 ? 2 : 1);
  });
}

}  // namespace

std::vector<Outlier> outlying_rows(const Rows& rows, std::initializer_list<Part> parts) {
  std::vector<std::pair<double, Outlier>> cells;
  for (const Part part : parts) {
    for (const data::ColumnOutliers& column : outliers_in(rows, part)) {
      for (const auto& [row, term, value] : column.cells) {
        cells.emplace_back(
            column.bulk.distance(value),
            Outlier{rows.source->original_row(row), part == Part::terms ? term : -1 - term, value});
      }
    }
  }
  std::ranges::stable_sort(cells, std::greater{}, [](const auto& cell) { return cell.first; });
  const Index most = std::clamp<Index>(rows.positive_rows / 20, 1, most_rows);
  std::vector<Outlier> found;
  for (const auto& [distance, cell] : cells) {
    if (std::ssize(found) < most && !is_among(found, cell.row)) found.push_back(cell);
  }
  return found;
}

std::vector<Outlier> suspect_rows(const Rows& rows, const Curve& curve) {
  return has_dominant_losses(curve) ? outlying_rows(rows) : std::vector<Outlier>();
}

std::vector<Outlier> wild_rows(std::vector<Outlier> suspects, const Eigen::ArrayXd& losses,
                               const Eigen::ArrayXd& losses_of_mean) {
  Eigen::ArrayXd others = losses.isNaN().select(0, losses);
  for (const Outlier& suspect : suspects) others[suspect.row] = 0;
  const double bar = others.sum() / 2;
  std::erase_if(suspects, [&](const Outlier& suspect) {
    return !(losses[suspect.row] - losses_of_mean[suspect.row] > bar);
  });
  return suspects;
}

Fit undictated(const Rows& rows, const Folds& folds, Fit tuned, const Retune& retune) {
  const Curve& curve = tuned.selection.value().curve;
  std::vector<Outlier> suspects = suspect_rows(rows, curve);
  if (suspects.empty()) return tuned;
  const Folds others = never_testing(folds, suspects);
  if (!folds.splits.empty() && !can_be_scored(rows, others, curve.score)) return tuned;
  Fit retuned = retune(suspects, others);
  if (!was_dictated(tuned, retuned)) return tuned;
  if (std::ranges::all_of(suspects, [](const Outlier& suspect) { return suspect.term >= 0; }) &&
      follow_the_trend(tuned, retuned, double(suspects.size()) / double(rows.positive_rows)))
    return tuned;
  retuned.selection.value().outliers = std::move(suspects);
  return retuned;
}

std::vector<Outlier> never_held_out(const Fit& fit) {
  return fit.selection ? fit.selection->outliers : std::vector<Outlier>();
}

MatrixXd without_outliers(MatrixXd predictions, const Fit& fit) {
  for (const Outlier& outlier : never_held_out(fit))
    predictions.row(outlier.row).setConstant(std::numeric_limits<double>::quiet_NaN());
  return predictions;
}

VectorXd tested_variances(const Rows& rows, const Fit& fit, const std::vector<Outlier>& outliers,
                          bool centred) {
  if (outliers.empty()) return fit.target_variances;
  const Rows others(rows.backend, rows.source->subset(other_rows(rows, outliers)));
  const Columns y = measure(others, Part::targets, centred);
  return y.spread.cwiseProduct(y.unit).cwiseAbs2();
}

std::vector<Index> other_rows(const Rows& rows, const std::vector<Outlier>& outliers) {
  std::vector<Index> others(rows.rows);
  std::iota(others.begin(), others.end(), 0);
  std::vector<Index> left_out(outliers.size());
  std::ranges::transform(outliers, left_out.begin(), &Outlier::row);
  std::ranges::sort(left_out);
  std::erase_if(others, [&](Index row) {
    return std::ranges::binary_search(left_out, rows.source->original_row(row));
  });
  return others;
}

bool is_among(const std::vector<Outlier>& outliers, Index row) {
  return std::ranges::find(outliers, row, &Outlier::row) != outliers.end();
}

Curve leave_others_out(const Decomposition& decomposition, const std::vector<Outlier>& outliers,
                       const VectorXd& alphas, Score score) {
  const std::vector<Index> others = other_rows(decomposition.system.rows, outliers);
  Averages found =
      leave_rows_out(decomposition, decomposition.system.internal_alphas(alphas), score, others);
  return {.alphas = alphas,
          .scores = std::move(found.means),
          .standard_errors = std::move(found.standard_errors)};
}

}  // namespace ridgeback::engine

namespace ridgeback {

bool has_dominant_losses(const Curve& curve) {
  if ((curve.criterion != Criterion::leave_one_out && curve.criterion != Criterion::folds) ||
      curve.score == Score::correlation || curve.score == Score::accuracy)
    return false;
  const Eigen::ArrayXd losses = curve.scores.rowwise().mean().array() + engine::loss_at_zero(curve);
  // R² scales an outlying target away in its own fold. It shows in the others, whose models it
  // makes far worse than a constant.
  if (curve.score == Score::r2 && losses.minCoeff() > 2) return true;
  // Where k equal losses dwarf the rest, their mean has a standard error of 1/√k times itself.
  return (std::sqrt(double(engine::most_rows)) * curve.standard_errors.rowwise().mean().array() >
          losses)
      .any();
}

Folds never_testing(Folds folds, const std::vector<Outlier>& outliers) {
  for (Split& split : folds.splits)
    std::erase_if(split.test, [&](Index row) { return engine::is_among(outliers, row); });
  std::erase_if(folds.splits, [](const Split& split) { return split.test.empty(); });
  return folds;
}

std::vector<Outlier> outlying_targets(const Data& data, const Execution& execution) {
  return engine::outlying_rows(engine::checked_rows(data, {}, execution), {data::Part::targets});
}

}  // namespace ridgeback
