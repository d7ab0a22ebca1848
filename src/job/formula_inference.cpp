// What the regression table and the prediction intervals of a table's model need to know of it.

#include <algorithm>
#include <cmath>

#include "job/formula_job.hpp"
#include "job/names.hpp"
#include "report/page.hpp"
#include "summary/checks.hpp"
#include "terms/formula/basis/contrasts.hpp"
#include "terms/formula/effects.hpp"

namespace ridgeback::job {
namespace {

using Eigen::VectorXd;

/// Each term as it is, but a category with an indicator for every level is measured from its first.
/// That level then counts towards the intercept or, without one, towards the first category.
std::vector<Contrast> plain_contrasts(const Model& model, bool has_intercept) {
  const std::vector<std::string> names = term_names(model);
  std::vector<Contrast> lines(names.size());
  for (Index j = 0; j < std::ssize(names); ++j) lines[j] = {names[j], 0, {{j, 1}}};
  Contrast intercept{"(intercept)", 1};
  std::vector<Contrast*> constants;
  if (has_intercept) constants.push_back(&intercept);

  if (const table::PlainTerms* plain = model.encoding ? model.encoding->plain() : nullptr) {
    // The indicators come last, also after a feature map.
    const std::vector<Index>& origins = plain->columns();
    const Index shift = std::ssize(names) - std::ssize(origins);
    const std::vector<table::Column>& columns = model.encoding->schema.columns;
    for (Index column = 0; column < std::ssize(columns); ++column) {
      if (!columns[column].is_category() || plain->has_reference(column)) continue;
      const Index first = shift + (std::ranges::find(origins, column) - origins.begin());
      const Index end = first + std::ssize(columns[column].levels);
      if (constants.empty()) {
        for (Index j = first; j < end; ++j) constants.push_back(&lines[j]);
        continue;
      }
      for (Contrast* constant : constants) constant->terms.emplace_back(first, 1);
      for (Index j = first + 1; j < end; ++j) lines[j].terms.emplace_back(first, -1);
      lines[first].terms.clear();
    }
  }
  std::erase_if(lines, [](const Contrast& line) { return line.terms.empty(); });
  if (has_intercept) lines.insert(lines.begin(), intercept);
  return lines;
}

/// The mean size of the folds' errors for a row of weight 1.
double fold_error(const formula::HeldOutRows& held_out, const formula::Sample& sample,
                  WeightKind kind) {
  double sum = 0, observations = 0;
  for (Index i = 0; i < sample.rows(); ++i) {
    const double error = std::abs(sample.targets[i] - held_out.predictions[i]);
    if (!std::isfinite(error)) continue;
    const double weight = sample.weights[i];
    sum += error * (kind == WeightKind::counts ? weight : std::sqrt(weight));
    observations += kind == WeightKind::counts ? weight : 1;
  }
  return observations > 0 ? sum / observations : 0;
}

/// Terms and penalties that were chosen for fitting these rows flatter even their leave-one-out
/// errors. The folds repeated those choices, so the noise is scaled up to the folds' `error`. That
/// lacks some outlying rows, so as many of the largest leave-one-out errors are passed over.
void scale_up_to(double error, Index outlying, Uncertainty& uncertainty) {
  const VectorXd& errors = uncertainty.held_out_errors;
  const double own = errors.head(std::max<Index>(errors.size() - outlying, 1)).mean();
  const double factor = own > 0 ? std::max(error / own, 1.0) : 1;
  uncertainty.noise_deviation *= factor;
  uncertainty.posterior_deviation *= factor;
  uncertainty.held_out_errors *= factor;
}

VectorXd own_weights_of(const TableJob& job, const std::vector<Index>& rows) {
  if (job.own_weights().empty()) return VectorXd::Ones(std::ssize(rows));
  return job.own_weights().to_eigen()(rows, 0);
}

/// A found model's mean is wrong by what the search passed over, which is taken as one standard
/// error in a line and one in a bend for each column. This is that error over the noise's.
double passed_over(Index columns, const Fit& fit) {
  return std::sqrt(double(std::min(2 * columns, fit.rows)) / fit.total_weight);
}

}  // namespace

PenaltyChoice FormulaJob::penalty_choice(const Outcome& outcome) const {
  if (has_own_penalties_) return formula::own_penalties(*terms_);
  if (outcome.groups) return {true, outcome.groups->groups.of_terms};
  const std::optional<Selection>& selection = outcome.fit.selection;
  return {selection && selection->curve.alphas.size() > 1};
}

InferenceOptions FormulaJob::inference_options(const TableJob& job, const Outcome& outcome) const {
  InferenceOptions options{.choice = penalty_choice(outcome)};
  if (terms_) {
    options.contrasts = formula::contrasts_of(
        *terms_, lay_out(formula_, *maker_, {.by_reference = true}), formula_.has_intercept);
    options.smooths = formula::smooths_of(*terms_);
  } else {
    options.contrasts = plain_contrasts(outcome.fit.model, job.options.objective.fit_intercept);
  }
  return options;
}

std::vector<Uncertainty> FormulaJob::uncertainties(TableJob& job, const Outcome& outcome,
                                                   WeightKind weights) const {
  const Model& model = outcome.fit.model;
  std::vector<Uncertainty> all = ridgeback::uncertainties(job.path_of_all_rows(), penalty_of(model),
                                                          weights, penalty_choice(outcome));
  if (!terms_) return all;
  const formula::Response& response = model.encoding->record->response;
  Uncertainty& uncertainty = all.at(0);
  if (verdict_ || has_own_penalties_) {
    // The intervals are for the groups that the model knows, which their own folds never test.
    formula::HeldOutRows held_out = job.group ? held_out_singly(job, outcome) : held_out_;
    // An error that is small in the target's units may still be wild on the scale of the terms.
    formula::Sample scaled = sample_;
    scaled.targets = apply(response.transform, sample_.targets);
    if (job.copies.count > 0) scaled.weights = own_weights_of(job, scaled.origins);
    for (double& prediction : held_out.predictions) {
      const double sum = response.sum_for(prediction);
      prediction = std::isfinite(sum) ? sum : table::missing_cell;
    }
    held_out.pass_over(held_out.wild_among(outlying_rows(*terms_, sample_), scaled));
    scale_up_to(fold_error(held_out, scaled, weights), std::ssize(held_out.wild_rows), uncertainty);
  }
  if (verdict_) {
    uncertainty.mean_deviation = uncertainty.posterior_deviation *
                                 passed_over(std::ssize(job.table->schema().columns), outcome.fit);
  }
  const VectorXd sums = model.intercepts[0] +
                        sum_terms(*terms_, model.coefficients.to_eigen(), sample_.cells).array();
  const double share = double(sample_.rows()) / double(outcome.fit.rows);
  uncertainty.mean_deviation =
      std::hypot(uncertainty.mean_deviation, response.correction_error(sample_, sums, share));
  return all;
}

void FormulaJob::recalibrate(TableJob& job, const Outcome& outcome, WeightKind kind,
                             std::vector<Uncertainty>& all) const {
  constexpr Index most_rows = 10'000;
  Eigen::MatrixXd predictions = held_out_predictions(job, outcome, job.group.has_value());
  if (terms_) {
    const formula::Response& response = job.encoding->record->response;
    for (double& prediction : predictions.col(0)) prediction = response.sum_for(prediction);
  }
  job.hold_targets();
  const Eigen::MatrixXd targets = job.data.y.to_eigen();
  std::vector<Index> tested = engine::first_indices(targets.rows()), rows;
  const VectorXd weights = own_weights_of(job, tested);
  std::erase_if(tested,
                [&](Index i) { return weights[i] == 0 || !predictions.row(i).allFinite(); });
  for (const Index k : report::spread(std::ssize(tested), most_rows)) rows.push_back(tested[k]);
  const VectorXd precisions =
      kind == WeightKind::counts ? VectorXd::Ones(std::ssize(rows)).eval() : weights(rows).eval();
  for (Index k = 0; !rows.empty() && k < std::ssize(all); ++k) {
    all[k].set_held_out(predictions(rows, k), targets(rows, k), precisions);
    all[k].jackknife_coefficients.resize(0);
  }
}

}  // namespace ridgeback::job
