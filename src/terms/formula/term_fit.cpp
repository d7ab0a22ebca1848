#include "terms/formula/term_fit.hpp"

#include <algorithm>
#include <cmath>

#include "inference/adjusted_fit.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"
#include "solvers/direct/one_penalty.hpp"
#include "system/input.hpp"
#include "system/standardise.hpp"

namespace ridgeback::formula {

using Eigen::MatrixXd;
using Eigen::VectorXd;

PenaltyChoice own_penalties(const FormulaTerms& terms) {
  std::map<std::string, Index> numbers;
  PenaltyChoice choice{.was_chosen = true};
  for (const Part& part : terms.parts()) {
    const Index group = numbers.emplace(part.penalty, numbers.size()).first->second;
    choice.groups.insert(choice.groups.end(), part.block->width(), group);
    if (part.band > 0) choice.detail_groups.push_back(group);
  }
  choice.groups.resize(terms.names().size());
  return choice;
}

TermProblem::TermProblem(const FormulaTerms& terms, const Data& data, const Objective& objective,
                         const Execution& execution)
    : threads_(linalg::thread_count(execution)) {
  const Objective plain{.fit_intercept = objective.fit_intercept};
  system_ = std::make_shared<engine::System>(engine::checked_rows(data, plain, execution), plain,
                                             engine::Plan{});
  const engine::System& system = *system_;
  const engine::Columns &x = system.x, &y = system.y;
  const engine::Rows& rows = system.rows;
  means_ = x.shift + x.offset;
  target_mean_ = y.shift[0] + y.offset[0];

  units_.setOnes(rows.terms);
  for (Index j = 0; objective.standardize && j < terms.first_unscaled(); ++j) {
    if (system.term_metric[j] > 0) units_[j] = x.spread[j] * x.unit[j];
  }
  const VectorXd live =
      engine::standardising_scales(x, objective, rows.scalar, terms.first_unscaled());
  const VectorXd scales =
      (system.term_metric.array() > 0 && live.array() > 0).select(x.unit.cwiseQuotient(units_), 0);
  const auto to_units = scales.asDiagonal();
  summary_ = {rows.weight_unit * (to_units * system.backend().download(system.gram) * to_units),
              rows.weight_unit * y.unit[0] * (to_units * system.backend().download(system.right)),
              rows.user_weight() * y.spread.cwiseProduct(y.unit).cwiseAbs2(),
              double(rows.positive_rows - Index{objective.fit_intercept})};

  const PenaltyChoice choice = own_penalties(terms);
  summary_.groups = choice.groups;
  prior_shapes_ = stats::prior_shapes(choice, rows.terms);
  for (Index k = 0; const Part& part : terms.parts()) {
    if (summary_.groups[terms.first_of(k++)] < std::ssize(labels_)) continue;
    labels_.push_back(part.penalty);
    is_product_.push_back(part.columns.size() > 1);
  }
  if (labels_.empty()) labels_.emplace_back();
  is_product_.resize(labels_.size());
  VectorXd counts = sizes_.setZero(std::ssize(labels_));
  for (Index j = 0; j < rows.terms; ++j) {
    sizes_[summary_.groups[j]] += summary_.gram(j, j);
    ++counts[summary_.groups[j]];
  }
  sizes_ = (sizes_.array() > 0).select(sizes_.cwiseQuotient(counts), 1);
}

TermFit TermProblem::tune(engine::GroupSearch search,
                          const std::map<std::string, double>& start) const {
  constexpr double all_but_off = 3, clear_gain = 3;
  constexpr Index most_terms_to_start_twice = 400;
  if (!start.empty()) search.start = all_but_off * sizes_;
  for (Index g = 0; g < search.start.size(); ++g) {
    if (start.contains(labels_[g])) search.start[g] = start.at(labels_[g]);
  }
  const engine::GroupPenalties first = engine::tune_groups(summary_, search);
  if (!start.empty() || units_.size() > most_terms_to_start_twice ||
      std::ranges::count(is_product_, true) == 0)
    return solve(first.alphas);
  // The evidence has several tops. The one at which single columns explain what they can before
  // products do, as in the search, is preferred unless the other is clearly higher.
  search.start = sizes_ / std::sqrt(std::max(summary_.rows, 1.0));
  for (Index g = 0; g < sizes_.size(); ++g) {
    if (is_product_[g]) search.start[g] = all_but_off * sizes_[g];
  }
  const engine::GroupPenalties second = engine::tune_groups(summary_, search);
  return solve(first.log_evidence > second.log_evidence + clear_gain ? first.alphas
                                                                     : second.alphas);
}

TermFit TermProblem::at(double alpha) const { return solve((1e-10 * sizes_).cwiseMax(alpha)); }

void TermProblem::allow_for_choice(TermFit& fit, const Execution& execution) const {
  // A band needs only rough penalties, and a step is dear where there are many terms.
  engine::GroupSearch search{.start = sizes_.cwiseQuotient(prior_shapes_) * 10,
                             .tolerance = 0.1,
                             .most_steps = units_.size() > 400 ? 3 : 20,
                             .execution = execution,
                             .references = VectorXd::Zero(sizes_.size()),
                             .shapes = prior_shapes_};
  for (Index j = 0; j < units_.size(); ++j) {
    const Index group = summary_.groups[j];
    search.references[group] += sizes_[group] / double(system_->rows.positive_rows);
    const double alpha = fit.alphas[j] / (units_[j] * units_[j]);
    search.start[group] = std::min(search.start[group], alpha);
  }
  const TermFit adjusted = solve(engine::tune_groups(summary_, search).alphas);
  fit.root.resize(adjusted.root.rows() + 1, adjusted.root.cols());
  fit.root << adjusted.root, (adjusted.coefficients - fit.coefficients).transpose();
}

Fit TermProblem::checked(const TermFit& fit) const {
  engine::System system = *system_;
  // A term that is dead, or has shrunk to nothing, stays at 0.
  system.rescale((fit.coefficients.array() != 0).select(fit.alphas.cwiseSqrt(), 0));
  Fit result = engine::fit_overlapping_terms(std::move(system), VectorXd::Ones(1));
  result.rank = Fit::unknown_rank;
  result.model.alphas = VectorXd::Ones(1);
  result.model.lambdas = result.model.alphas / result.total_weight;
  result.degrees_of_freedom.setConstant(
      1, fit.degrees_of_freedom.sum() + double(system_->objective.fit_intercept));
  return result;
}

TermFit TermProblem::solve(const VectorXd& group_alphas) const {
  std::optional<engine::GroupFactor> factor =
      engine::factor_groups(summary_, group_alphas, threads_);
  if (!factor)
    throw InvalidInput("the terms' products are too large to factor\nhint: rescale the columns");
  const double misfit =
      std::max(summary_.target_squares[0] - factor->projections.squaredNorm(), 0.0);
  TermFit fit{
      .coefficients = factor->coefficients.cwiseQuotient(units_),
      .alphas =
          group_alphas.cwiseMin(1e13 * sizes_)(summary_.groups).cwiseProduct(units_.cwiseAbs2()),
      .degrees_of_freedom =
          (1 - factor->inverse.colwise().squaredNorm().array()).max(0.0).transpose(),
      .root = std::move(factor->inverse)};
  fit.intercept = target_mean_ - means_.dot(fit.coefficients);
  // σ² = RSS/(n − df), which at the evidence's top is also the misfit over n.
  const double penalty = (factor->coefficients.array().square() *
                          group_alphas.cwiseMin(1e13 * sizes_)(summary_.groups).array())
                             .sum();
  const double noise = std::max(misfit - penalty, 0.0) /
                       std::max(summary_.rows - fit.degrees_of_freedom.sum(), 1e-3);
  fit.root.array().rowwise() *=
      std::sqrt(noise) * factor->deviations.cwiseQuotient(units_).transpose().array();
  return fit;
}

}  // namespace ridgeback::formula
