#include "validation/groups/group_folds.hpp"

#include <cmath>
#include <random>

#include "system/standardise.hpp"
#include "validation/tuning.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::ArrayXd;

class Trials {
 public:
  Trials(const Rows& rows, const Objective& objective, const Groups& groups,
         const GroupOptions& options)
      : rows_(rows),
        objective_(objective),
        groups_(groups),
        tuning_{.per_target = options.per_target,
                .folds = options.folds,
                .score = options.score,
                .weigh_folds = options.weigh_folds} {
    if (objective_.penalty_factors.size() == 0) objective_.penalty_factors.setOnes(rows.terms);
    const Index count = std::ssize(groups.names);
    best.scores.setConstant(rows.targets, INFINITY);
    best.grouped.alphas = best.grouped.degrees_of_freedom = MatrixXd::Zero(count, rows.targets);
  }

  /// The variances at which the groups weigh alike; 0 for one without a penalised term that varies.
  [[nodiscard]] ArrayXd even_variances() const {
    const Columns x = measure(rows_, Part::terms, objective_.fit_intercept);
    const ArrayXd scales = standardising_scales(x, objective_, rows_.scalar, rows_.first_unscaled);
    ArrayXd traces = ArrayXd::Zero(std::ssize(groups_.names));
    for (Index j = 0; j < rows_.terms; ++j) {
      if (const double factor = objective_.penalty_factors[j]; factor > 0 && scales[j] > 0)
        traces[groups_.of_terms[j]] += std::pow(x.spread[j] * x.unit[j] / scales[j], 2) / factor;
    }
    return (traces > 0).select(traces.inverse(), 0);
  }

  /// Tunes with the penalties alpha/variances, and returns whether any target has gained.
  bool improves(ArrayXd variances) {
    if (!(variances.maxCoeff() > 0)) return false;
    variances /= variances.maxCoeff();
    Objective objective = objective_;
    for (Index j = 0; j < rows_.terms; ++j) {
      if (objective.penalty_factors[j] > 0)
        objective.penalty_factors[j] /= variances[groups_.of_terms[j]];
    }
    const CrossValidation folds(rows_, objective, tuning_.folds);
    const Decomposition whole = decompose_for(folds.whole(), tuning_);
    Fit fit = tune(whole, tuning_, &folds);
    const VectorXd scores = fit.selection.value().scores;
    std::vector<Index> gainers;
    for (Index k = 0; k < rows_.targets; ++k) {
      if (tuning_.per_target ? scores[k] < best.scores[k]
                             : scores.mean() < best.scores.mean() - 1e-6 * std::abs(scores.mean()))
        gainers.push_back(k);
    }
    if (gainers.empty()) return false;
    const VectorXd alphas = whole.system.internal_alphas(fit.model.alphas);
    const Decomposition& serving =
        alphas.minCoeff() < whole.spectrum.least_served ? whole.with_rank() : whole;
    const MatrixXd squares = squares_by_group(serving);
    const ArrayXd e = serving.spectrum.values.head(serving.spectrum.rank);
    if (best.fit.model.coefficients.empty()) best.fit = fit;
    for (const Index k : gainers) {
      rows_.backend->copy(fit.model.coefficients.middle_cols(k, 1),
                          best.fit.model.coefficients.middle_cols(k, 1));
      best.grouped.alphas.col(k) = fit.model.alphas[k] / variances;
      best.grouped.degrees_of_freedom.col(k) =
          squares.lazyProduct((e + alphas[k]).inverse().matrix().eval());
    }
    best.scores(gainers) = scores(gainers);
    best.fit.model.intercepts(gainers) = fit.model.intercepts(gainers);
    best.fit.degrees_of_freedom(gainers) = fit.degrees_of_freedom(gainers);
    if (!fit.report.accuracy_warning.empty()) best.fit.report = fit.report;
    return true;
  }

  GroupedFit best;

 private:
  /// How each eigenvalue divides among the groups' penalised terms: groups × rank.
  [[nodiscard]] MatrixXd squares_by_group(const Decomposition& whole) const {
    const Spectrum& spectrum = whole.spectrum;
    const MatrixXd terms =
        whole.system.wide()
            ? rows_.backend->download(terms_from_rows(whole.system, spectrum.kept(), false))
            : whole.directions() * spectrum.values.head(spectrum.rank).cwiseSqrt().asDiagonal();
    MatrixXd squares = MatrixXd::Zero(std::ssize(groups_.names), spectrum.rank);
    for (Index r = spectrum.unpenalised; r < spectrum.rank; ++r) {
      for (Index j = 0; j < rows_.terms; ++j) {
        if (objective_.penalty_factors[j] > 0)
          squares(groups_.of_terms[j], r) += terms(j, r) * terms(j, r);
      }
    }
    return squares;
  }

  const Rows& rows_;
  Objective objective_;
  const Groups& groups_;
  Tuning tuning_;
};

/// Moves one group at a time, by ever smaller factors, for as long as that gains.
void climb(Trials& trials, ArrayXd variances) {
  constexpr int most_sweeps = 3;
  for (const double factor : {10.0, 3.0}) {
    bool has_moved = true;
    for (int sweep = 0; sweep < most_sweeps && std::exchange(has_moved, false); ++sweep) {
      for (Index g = 0; g < variances.size(); ++g) {
        for (const double step : {1 / factor, factor}) {
          ArrayXd moved = variances;
          moved[g] *= step;
          if (variances[g] == 0 || !trials.improves(moved)) continue;
          variances = moved;
          has_moved = true;
          break;
        }
      }
    }
  }
}

/// Each group alone and each ahead of the others, then random shares up to `count` trials.
void spread_trials(Trials& trials, const ArrayXd& even, Index count) {
  for (Index g = 0; g < even.size() && 2 * even.size() <= count; ++g) {
    const ArrayXd alone = even * VectorXd::Unit(even.size(), g).array();
    trials.improves(alone);
    trials.improves(even + 7 * alone);
  }
  if (2 * even.size() <= count) count -= 2 * even.size();
  std::mt19937_64 bits;  // NOLINT(bugprone-random-generator-seed)
  constexpr std::array shares{0.0, 0.0, 1.0, 3.0, 8.0};
  for (; count > 0; --count)
    trials.improves(even * ArrayXd::NullaryExpr(even.size(),
                                                [&] { return shares.at(bits() % shares.size()); }));
}

}  // namespace

GroupedFit fit_groups_on_folds(const Rows& rows, const Objective& objective, const Groups& groups,
                               const GroupOptions& options) {
  Trials trials(rows, objective, groups, options);
  const ArrayXd even = trials.even_variances(), plain = ArrayXd::Ones(even.size());
  trials.improves(plain);
  if ((even > 0).count() > 1) {
    const ArrayXd& start = trials.improves(even) ? even : plain;
    if (options.per_target && rows.targets > 1) {
      // A small problem can afford more.
      const double work = double(rows.rows) * double(rows.terms) *
                          double(std::min(rows.rows, rows.terms) + rows.targets);
      spread_trials(trials, even,
                    std::clamp<Index>(std::max(2 * even.size(), Index(1e10 / work)), 4, 48));
    } else {
      climb(trials, start);
    }
  }
  GroupedFit result = std::move(trials.best);
  Fit& fit = result.fit;
  fit.selection.reset();
  fit.rank = Fit::unknown_rank;
  fit.model.alphas = result.grouped.alphas.colwise().minCoeff();
  fit.model.lambdas = fit.model.alphas / fit.total_weight;
  const Index columns = options.per_target ? rows.targets : 1;
  result.grouped = {fit.model, groups, result.grouped.alphas.leftCols(columns),
                    result.grouped.degrees_of_freedom.leftCols(columns)};
  result.joint_score = result.scores.mean();
  return result;
}

}  // namespace ridgeback::engine
