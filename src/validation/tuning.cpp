#include "validation/tuning.hpp"

#include <numeric>
#include <ranges>

#include "ridgeback/error.hpp"
#include "solvers/direct/factors/hidden_rank.hpp"
#include "solvers/direct/factors/precision.hpp"
#include "solvers/direct/kernel_solution.hpp"
#include "system/standardise.hpp"
#include "validation/criteria.hpp"
#include "validation/leave_one_out/leave_one_out.hpp"
#include "validation/leave_one_out/reduction.hpp"
#include "validation/outlying_rows.hpp"
#include "validation/search.hpp"
#include "validation/variance_shares.hpp"

namespace ridgeback::engine {
namespace {

/// The least of the user's alphas that holds the faint terms down. It leaves each a millionth of
/// the coefficient that would fit it.
double least_alpha_for_faint_terms(const System& system) {
  double largest = 0;
  for (const Index j :
       dead_terms(system.x, system.objective, faint_share, system.rows.first_unscaled)) {
    if (std::ranges::binary_search(system.covariate_terms, j)) continue;
    largest = std::max(largest, system.x.deviation[j] * system.term_metric[j]);
  }
  return 1e6 * largest * largest * system.rows.total_weight * system.alpha_unit;
}

/// The space for a criterion that costs little at any number of penalties, above an internal α.
SearchSpace cheap_space(const Decomposition& decomposition, double floor = 0) {
  const Spectrum& spectrum = decomposition.spectrum;
  const Eigen::ArrayXd eigenvalues =
      decomposition.user_eigenvalues().tail(spectrum.rank - spectrum.unpenalised);
  if (eigenvalues.size() == 0) return {.exhaustive = true};
  const System& system = decomposition.system;
  // A direction is weak if its deviation is under 1e-5 of the median one's, and under 1e-5 itself:
  // a rate is not weak beside sums of money.
  const double weak =
      1e-10 * std::min(eigenvalues[eigenvalues.size() / 2], system.rows.user_weight());
  // The lattice may reach half a decade further down.
  const double served = 3.2 * floor * system.alpha_unit;
  return {.smallest_eigenvalue = eigenvalues.minCoeff(),
          .largest_eigenvalue = eigenvalues.maxCoeff(),
          .least_alpha = system.is_kernel() ? least_sound_alpha(decomposition)
                                            : std::max(least_alpha_for_faint_terms(system), served),
          .least_plain_alpha = 100 * (eigenvalues < weak).select(eigenvalues, 0).maxCoeff(),
          .tolerance = promise(system.rows.scalar).validation,
          .rows = double(system.rows.positive_rows),
          .exhaustive = true};
}

SearchSpace space_for(const Decomposition& decomposition, const Tuning& tuning,
                      const CrossValidation* folds, double floor) {
  SearchSpace space = cheap_space(decomposition, floor);
  space.smooth = tuning.score == Score::squared_error || tuning.score == Score::r2;
  const Rows& rows = decomposition.system.rows;
  const double work =
      double(rows.positive_rows) * double(decomposition.spectrum.rank) * double(rows.targets);
  if (folds == nullptr && (tuning.criterion != Criterion::leave_one_out || work < 1e5))
    return space;
  // With many targets each penalty is a large product, which a finer choice would not repay.
  if (folds != nullptr && rows.targets > 64 && work > 1e8 &&
      folds->leaving_out_pays(decomposition, 24)) {
    space.smooth = false;
    space.stride = 3;
    return space;
  }
  // GCV needs no pass, and its optimum is usually near enough to save a second.
  const auto gcv = [&](const VectorXd& alphas) { return rough_gcv(decomposition, alphas); };
  space.guesses = search(gcv, cheap_space(decomposition, floor), tuning.per_target).alphas;
  // Refitting the folds costs far more than further penalties do.
  space.exhaustive =
      !space.smooth || (folds != nullptr && !folds->leaving_out_pays(decomposition, 100));
  return space;
}

/// The largest of the curve's points within one standard error of the best, for each target.
Optimum one_standard_error(const Optimum& best, bool per_target) {
  const Curve& curve = best.curve;
  Optimum result{{}, best.alphas, best.scores, best.standard_errors};
  const Curve at_best{
      curve.criterion, {}, {}, best.scores.transpose(), best.standard_errors.transpose()};
  const VectorXd joint = per_target ? VectorXd() : curve.joint_scores();
  const double joint_limit =
      per_target ? 0 : (at_best.joint_scores() + at_best.joint_standard_errors())[0];
  for (Index k = 0; k < curve.scores.cols(); ++k) {
    for (Index l = 0; l < curve.alphas.size(); ++l) {
      const bool within = per_target
                              ? curve.scores(l, k) <= best.scores[k] + best.standard_errors[k]
                              : joint[l] <= joint_limit;
      if (!within || curve.alphas[l] <= result.alphas[k]) continue;
      result.alphas[k] = curve.alphas[l];
      result.scores[k] = curve.scores(l, k);
      result.standard_errors[k] = curve.standard_errors(l, k);
    }
  }
  return result;
}

std::vector<Edge> edges(const VectorXd& best, const VectorXd& grid) {
  std::vector<Edge> result(best.size(), Edge::inside);
  const double lowest = grid.minCoeff(), highest = grid.maxCoeff();
  for (Index k = 0; lowest < highest && k < best.size(); ++k) {
    if (best[k] == highest) result[k] = Edge::highest;
    if (best[k] == lowest && lowest > 0) result[k] = Edge::lowest;
  }
  return result;
}

/// `best.curve` has its lambdas. Penalties between its points take theirs from `weight`.
Fit fit_at_optimum(Optimum best, const Tuning& tuning, std::optional<double> weight,
                   const FitAt& fit_at) {
  Curve& curve = best.curve;
  curve.score = tuning.score;
  const auto lambdas = [&](const VectorXd& alphas) -> VectorXd {
    if (weight) return alphas / *weight;
    return alphas.unaryExpr([&](double alpha) {
      return curve.lambdas[std::ranges::find(curve.alphas, alpha) - curve.alphas.begin()];
    });
  };
  const Optimum cautious = one_standard_error(best, tuning.per_target);
  const Optimum& chosen = tuning.one_standard_error ? cautious : best;

  Fit fit = fit_at(chosen.alphas);
  fit.model.alphas = chosen.alphas;
  fit.model.lambdas = lambdas(chosen.alphas);
  fit.selection = {.scores = chosen.scores,
                   .standard_errors = chosen.standard_errors,
                   .best_lambdas = lambdas(best.alphas),
                   .one_se_lambdas = lambdas(cautious.alphas),
                   .edges = weight ? std::vector<Edge>(best.alphas.size(), Edge::inside)
                                   : edges(best.alphas, curve.alphas)};
  for (Index k = 0; tuning.per_target && best.alphas.size() > 1 && k < best.alphas.size(); ++k) {
    // A target that does no better than its mean, or is already that, wants an infinite penalty,
    // which no grid has.
    const bool is_no_better =
        tuning.score == Score::r2
            ? best.scores[k] >= 0
            : tuning.score == Score::squared_error && best.scores[k] >= fit.target_variances[k];
    const bool is_empty = fit.degrees_of_freedom.size() > k && fit.degrees_of_freedom[k] < 1.1;
    if (fit.selection->edges[k] == Edge::highest && (is_no_better || is_empty))
      fit.selection->edges[k] = Edge::inside;
  }
  fit.selection->curve = std::move(curve);
  return fit;
}

/// The rows' targets less their errors, which are in the system's units.
MatrixXd predictions_from(const System& system, const MatrixXd& errors) {
  Reader reader(system.rows);
  return system.backend().download(
             reader.read(Part::targets, {0, errors.rows()}, {0, errors.cols()})) -
         errors * system.y.unit.asDiagonal();
}

/// From this order on, a careful spectrum costs so much more than a coarse one that a fit does
/// without the rank if it can.
bool is_large(const Rows& rows) { return std::min(rows.positive_rows, rows.terms) >= 400; }

/// 0 for a search, whose range comes from the weakest direction.
double least_alpha(const Rows& rows, const Tuning& tuning) {
  return tuning.grid.values.empty() ? 0 : user_alphas(rows, tuning.grid).minCoeff();
}

/// The internal α under which validation would need the rank, or a rotation, at many times the
/// cost. A search starts above it. It is 0 if that gains nothing.
double first_floor(const Decomposition& decomposition) {
  const Spectrum& spectrum = decomposition.spectrum;
  if (spectrum.hidden_rank) return spectrum.least_served;
  if (!is_large(decomposition.system.rows) || spectrum.method == "eigen" || spectrum.rank == 0)
    return 0;
  return least_hiding_alpha(decomposition.system, spectrum.values[0]);
}

/// Whether the curve still falls near the floor, or may fall again under it.
bool has_to_go_deeper(const Decomposition& decomposition, double floor, const Fit& fit) {
  const Selection& selection = fit.selection.value();
  return selection.best_lambdas.minCoeff() < 5 * selection.curve.lambdas[0] ||
         decomposition.may_hide_signal(floor, fit.model.alphas);
}

/// Adds the rows of weight 0, which the dual form lacks and which any fit holds out.
MatrixXd for_all_rows(const Rows& rows, MatrixXd held_out, const Fit& fit) {
  if (held_out.rows() == rows.rows) return held_out;
  const std::vector<Index> positive = rows.positive_indices();
  std::vector<Index> others;
  std::ranges::set_difference(std::views::iota(Index{0}, rows.rows), positive,
                              std::back_inserter(others));
  const Model plain{
      .coefficients = fit.factors ? fit.factors->coefficients() : fit.model.coefficients,
      .intercepts = fit.model.intercepts};
  // With targets of its own, a source leaves its weights behind.
  const VectorXd none = VectorXd::Zero(std::ssize(others));
  const Design x(data::array_rows({Design(rows.source->subset(others)), none}));
  MatrixXd all(rows.rows, rows.targets);
  all(positive, Eigen::indexing::all) = held_out;
  all(others, Eigen::indexing::all) = plain.predict(x).to_eigen();
  return all;
}

}  // namespace

Fit choose(const Rows& rows, const Tuning& tuning, const Evaluator& evaluate,
           const std::function<SearchSpace()>& space, const FitAt& fit_at) {
  if (tuning.grid.values.empty()) {
    const double weight = rows.user_weight();
    Optimum best = search(evaluate, space(), tuning.per_target);
    best.curve.lambdas = best.curve.alphas / weight;
    return fit_at_optimum(std::move(best), tuning, weight, fit_at);
  }
  Curve curve = evaluate(user_alphas(rows, tuning.grid));
  state_penalties(rows, tuning.grid, curve.alphas.size(), curve.lambdas, curve.alphas);
  return fit_at_best(std::move(curve), tuning, fit_at);
}

Decomposition decompose_for(System&& system, const Tuning& tuning) {
  const Rows& rows = system.rows;
  double least = 0;
  // Otherwise the primal form states its rank, which tells users of dependent terms.
  if (system.wide() || (is_large(rows) && !tuning.folds.splits.empty())) {
    least = tuning.grid.values.empty() && is_large(rows) ? Spectrum::any_alpha
                                                         : least_alpha(rows, tuning);
  }
  return Decomposition::for_penalties(std::move(system), least);
}

bool tunes_without_path(const Rows& rows, const Objective& objective, const Tuning& tuning) {
  return Reduction::pays(rows, objective, tuning) ||
         (rows.backend->device() == Device::cpu && !rows.is_kernel && !is_small(rows) &&
          rows.positive_rows <= rows.terms && !(objective.penalty_factors.array() == 0).any() &&
          tuning.folds.splits.empty() &&
          (tuning.grid.values.empty() ? is_large(rows) : least_alpha(rows, tuning) > 0));
}

Fit tune_without_folds(const Rows& rows, const Objective& objective, const Tuning& tuning,
                       MatrixXd* held_out, VarianceShares* shares) {
  System system = system_for_path(rows, objective);
  if (Reduction::pays(rows, objective, tuning)) {
    const double condition =
        system.plan.gram == float32 ? settle_gram(system) : std::numeric_limits<double>::infinity();
    const Reduction reduction(system, condition, least_alpha(rows, tuning));
    if (reduction.is_sound()) {
      Fit fit = choose(
          rows, tuning,
          [&](const VectorXd& alphas) { return reduction.validate(alphas, tuning.score); },
          [&] {
            return SearchSpace{.smallest_eigenvalue = reduction.smallest(),
                               .largest_eigenvalue = reduction.largest(),
                               .tolerance = promise(rows.scalar).validation};
          },
          [&](const VectorXd& alphas) { return reduction.fit(alphas); });
      // Only a decomposition can judge the penalty on some of the rows.
      if (!tuning.grid.values.empty() || suspect_rows(rows, fit.selection->curve).empty()) {
        if (shares != nullptr) *shares = reduction.variance_shares();
        if (held_out != nullptr)
          *held_out = for_all_rows(
              rows, predictions_from(system, reduction.paired_errors(fit.model.alphas)), fit);
        return fit;
      }
    }
  }
  const Decomposition decomposition = decompose_for(std::move(system), tuning);
  Fit fit = tune(decomposition, tuning, nullptr);
  if (shares != nullptr) *shares = variance_shares(decomposition);
  if (held_out == nullptr) return fit;
  const VectorXd alphas = decomposition.system.internal_alphas(fit.model.alphas);
  const Decomposition& serving = alphas.minCoeff() >= decomposition.spectrum.least_served
                                     ? decomposition
                                     : decomposition.with_rank();
  std::vector<Index> every(serving.system.rows.rows);
  std::iota(every.begin(), every.end(), 0);
  *held_out = for_all_rows(
      rows,
      predictions_from(serving.system, leave_one_out_rows(serving, alphas, true, every).errors),
      fit);
  return fit;
}

VectorXd search_by_scorer(const Decomposition& decomposition, const Evaluator& evaluate,
                          bool per_target) {
  SearchSpace space = cheap_space(decomposition);
  space.smooth = false;
  space.stride = 2;
  return search(evaluate, space, per_target).alphas;
}

Fit fit_at_best(Curve curve, const Tuning& tuning, const FitAt& fit_at) {
  return fit_at_optimum(best_point(std::move(curve), tuning.per_target), tuning, {}, fit_at);
}

Fit tune(const Rows& rows, const Objective& objective, const Tuning& tuning) {
  if (tuning.folds.splits.empty()) return tune_without_folds(rows, objective, tuning, nullptr);
  const CrossValidation folds(rows, objective, tuning.folds);
  return tune(decompose_for(folds.whole(), tuning), tuning, &folds);
}

Fit tune(const Decomposition& decomposition, const Tuning& tuning, const CrossValidation* folds,
         const Evaluator& elsewhere, bool is_deep) {
  if (folds != nullptr &&
      (tuning.criterion == Criterion::gcv || tuning.criterion == Criterion::evidence)) {
    throw InvalidInput(
        "folds and GCV or the evidence each say how to choose the penalty; drop one");
  }
  const Rows& rows = decomposition.system.rows;
  const auto evaluate = [&](const VectorXd& alphas) {
    if (elsewhere) return elsewhere(alphas);
    return folds != nullptr ? folds->validate(decomposition, tuning, alphas)
                            : validate(decomposition, tuning.criterion, alphas, tuning.score);
  };
  const auto fit_at = [&](const VectorXd& alphas) { return decomposition.fit(alphas); };
  double floor = tuning.grid.values.empty() && !is_deep ? first_floor(decomposition) : 0;
  const auto space = [&] { return space_for(decomposition, tuning, folds, floor); };
  Fit fit = choose(rows, tuning, evaluate, space, fit_at);
  if (floor > 0 && has_to_go_deeper(decomposition, floor, fit)) {
    if (decomposition.spectrum.hidden_rank)
      return tune(decomposition.with_rank(), tuning, folds, elsewhere, true);
    floor = 0;
    fit = choose(rows, tuning, evaluate, space, fit_at);
  }
  // A spectrum that cannot give the coefficients is not trusted with the scores either.
  if (decomposition.gave_way() && !elsewhere)
    return tune(decomposition.careful(), tuning, folds, {}, true);
  const Rows& given = folds != nullptr ? folds->rows() : rows;
  const auto retune = [&](const std::vector<Outlier>& outliers, const Folds& others) {
    std::optional<CrossValidation> on_others;
    if (folds != nullptr) on_others.emplace(given, decomposition.system.objective, others);
    const auto evaluate_others = [&](const VectorXd& alphas) {
      return on_others ? on_others->validate(decomposition, tuning, alphas)
                       : leave_others_out(decomposition, outliers, alphas, tuning.score);
    };
    return choose(rows, tuning, evaluate_others, space, fit_at);
  };
  if (tuning.grid.values.empty() && !elsewhere)
    fit = undictated(given, tuning.folds, std::move(fit), retune);
  Curve& curve = fit.selection->curve;
  if (fit.report.accuracy_warning.empty())
    fit.report.accuracy_warning =
        validation_warning(decomposition, curve.criterion, fit.model.alphas);
  curve.accuracy_warning = validation_warning(decomposition, curve.criterion, curve.alphas);
  return fit;
}

}  // namespace ridgeback::engine
