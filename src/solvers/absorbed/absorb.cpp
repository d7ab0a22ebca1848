#include "solvers/absorbed/absorb.hpp"

#include "solvers/absorbed/absorbed_ridge.hpp"
#include "solvers/route.hpp"
#include "system/positions.hpp"
#include "validation/outlying_rows.hpp"
#include "validation/scores.hpp"
#include "validation/tuning.hpp"

namespace ridgeback::engine {
namespace absorbing {

using Eigen::indexing::all;

/// No run is longer in all the rows than in the first ones, and those spare a copy of them all.
Index most_levels(const Rows& rows) {
  if (!rows.dense_terms) return rows.terms;
  const Index count = std::min<Index>(rows.rows, 960);
  Reader reader(rows);
  const data::SplitBlock block = reader.split({0, count});
  const Index entries = block.starts[count];
  return exclusive_terms(data::Compressed({.rows = count,
                                           .cols = rows.terms,
                                           .starts = {block.starts, count + 1},
                                           .indices = {block.indices, entries},
                                           .values = {block.values, entries, 1, 1, entries}}))
      .size;
}

/// The most that the options and the first rows can tell.
bool may_pay(const Rows& rows, const Options& options) {
  const auto is_positive = [](const Penalties& penalties) {
    return std::ranges::all_of(penalties.values, [](double value) { return value > 0; });
  };
  return rows.sparse_entries && !options.positive && options.solver == Solver::automatic &&
         options.execution.device == Device::cpu && options.tuning.folds.splits.empty() &&
         options.tuning.criterion == Criterion::leave_one_out && is_positive(options.penalty) &&
         is_positive(options.tuning.grid) &&
         (options.objective.penalty_factors.array() > 0).all() &&
         absorbing_pays(rows, rows.terms) && absorbing_pays(rows, most_levels(rows));
}

Curve validate(const AbsorbedRidge& ridge, const ScaledDesign& design, const VectorXd& alphas,
               Score score, const std::vector<Outlier>& untested) {
  const Rows& rows = design.rows;
  const std::vector<Index> tested =
      untested.empty() ? std::vector<Index>() : other_rows(rows, untested);
  const Rows judged = untested.empty() ? rows : Rows(rows.backend, rows.source->subset(tested));
  const Columns& y = design.scaling.y.columns;
  Curve curve{.alphas = alphas, .scores = MatrixXd(alphas.size(), rows.targets)};
  curve.standard_errors.resizeLike(curve.scores);
  const Index batch = 1 + (Index{1} << 21) / (rows.rows * rows.targets);
  for (Index first = 0; first < alphas.size(); first += batch) {
    const Index count = std::min(batch, alphas.size() - first);
    MatrixXd errors = ridge.held_out_errors(alphas.segment(first, count));
    errors *= y.unit.cwiseInverse().replicate(count, 1).eval().asDiagonal();
    if (!untested.empty()) errors = errors(tested, all).eval();
    const Averages some = Judged{judged, y}.scores_of_errors(score, std::move(errors));
    curve.scores.middleRows(first, count) = some.means;
    curve.standard_errors.middleRows(first, count) = some.standard_errors;
  }
  return curve;
}

Fit tune(const AbsorbedRidge& ridge, const ScaledDesign& design, const Tuning& tuning) {
  const Rows& rows = design.rows;
  const auto space = [&] {
    const auto [smallest, largest] = ridge.term_sizes();
    const bool smooth = tuning.score == Score::squared_error || tuning.score == Score::r2;
    return SearchSpace{.smallest_eigenvalue = smallest,
                       .largest_eigenvalue = largest,
                       .least_alpha = 0.9e-3 * smallest,
                       .tolerance = promise(rows.scalar).validation,
                       .rows = double(rows.positive_rows),
                       .exhaustive = !smooth,
                       .smooth = smooth,
                       .stride = 2};
  };
  const auto tune_without = [&](const std::vector<Outlier>& untested, const Folds& /*none*/) {
    return choose(
        rows, tuning,
        [&](const VectorXd& alphas) {
          return validate(ridge, design, alphas, tuning.score, untested);
        },
        space, [&](const VectorXd& alphas) { return ridge.fit(alphas); });
  };
  Fit fit = tune_without({}, {});
  return tuning.grid.values.empty() ? undictated(rows, {}, std::move(fit), tune_without) : fit;
}

}  // namespace absorbing

bool absorbs(const Rows& rows, const Options& options) {
  return absorbing::may_pay(rows, options) &&
         absorbing_pays(rows,
                        exclusive_terms(*rows.source->sparse_terms(SparseView::Format::csr)).size);
}

std::optional<Fit> fit_absorbed(const Rows& rows, const Options& options, MatrixXd* held_out) try {
  using namespace absorbing;
  if (!may_pay(rows, options)) return {};
  const ScaledDesign design(rows, options.objective);
  const Range levels = exclusive_terms(*design.sparse(SparseView::Format::csr));
  if (!absorbing_pays(rows, levels.size)) return {};
  const AbsorbedRidge ridge(design, levels);
  const bool is_given = !options.penalty.values.empty();
  Fit fit = is_given ? ridge.fit(alphas_by_target(rows, options.penalty))
                     : absorbing::tune(ridge, design, options.tuning);
  if (is_given)
    state_penalties(rows, options.penalty, rows.targets, fit.model.lambdas, fit.model.alphas);
  if (held_out == nullptr) return fit;
  *held_out =
      rows.backend->download(Reader(rows).read(Part::targets, {0, rows.rows}, {0, rows.targets}));
  for (const auto& [alpha, targets] : positions_of(fit.model.alphas))
    (*held_out)(all, targets) -= ridge.held_out_errors(VectorXd::Constant(1, alpha))(all, targets);
  return fit;
} catch (const AbsorbedRidge::Unsound&) {
  return {};
}

}  // namespace ridgeback::engine
