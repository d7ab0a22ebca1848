#include "job/also_held_out.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "job/related_rows.hpp"
#include "job/solve.hpp"
#include "report/page.hpp"
#include "solvers/direct/one_penalty.hpp"
#include "system/input.hpp"
#include "terms/formula/record.hpp"
#include "validation/outlying_rows.hpp"

namespace ridgeback::job {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Refits on some of the rows of a sample, which on a long table keeps their cost small.
class Refits {
 public:
  Refits(const TableJob& job, const Outcome& outcome, Index column)
      : job_(job),
        outcome_(outcome),
        targets_(outcome.classification ? job.data.y.to_eigen()
                                        : job.table->target_cells().to_eigen()),
        weights_(job.data.weights.empty() ? VectorXd::Ones(targets_.rows()).eval()
                                          : VectorXd(job.data.weights.to_eigen())) {
    const MatrixView cells = job.table->feature_cells().middle_cols(column, 1);
    const auto enough = static_cast<Index>(std::max(5000.0, 10 * job.terms()));
    const std::vector<Index> sample = report::spread(targets_.rows(), enough + job.copies.count);
    // One mistyped cell would make the figure by itself.
    std::vector<Outlier> wild = outcome.never_held_out();
    const engine::Rows sampled(linalg::make_backend({.threads = 1}, 0),
                               job.table->cells()->subset(sample));
    std::ranges::copy(engine::outlying_rows(sampled, {data::Part::terms}),
                      std::back_inserter(wild));
    for (const Index row : sample) {
      const double value = static_cast<const double*>(cells.data)[row * cells.row_stride];
      if (weights_[row] == 0 || std::isnan(value) || engine::is_among(wild, row)) continue;
      rows.push_back(row);
      values.push_back(value);
    }
  }

  /// The weighted squared errors of a model on some rows, with a last column for right classes.
  [[nodiscard]] MatrixXd losses(const Model& model, const std::vector<Index>& some) const {
    MatrixXd predictions = model.predict(job_.part(some).x, job_.options.execution).to_eigen();
    if (job_.encoding->record && predictions.cols() == 1)
      predictions = job_.encoding->record->response(VectorXd(predictions));
    const MatrixXd observed = targets_(some, Eigen::indexing::all);
    MatrixXd found = MatrixXd::Zero(observed.rows(), observed.cols() + 1);
    found.leftCols(observed.cols()) = (observed - predictions).cwiseAbs2();
    if (const auto& classes = outcome_.classification) {
      const bool several = classes->classifier.classes.multilabel;
      found.rightCols(1) =
          (decide(predictions, several).array() == decide(observed, several).array())
              .rowwise()
              .all()
              .cast<double>();
    }
    return weights_(some).asDiagonal() * found;
  }

  /// The same for a split's test rows, by a fit to its training rows.
  [[nodiscard]] MatrixXd losses(const Split& split) const {
    Options options{.objective = job_.options.objective,
                    .penalty = penalty_of(outcome_.fit.model),
                    .execution = job_.options.execution,
                    .positive = job_.options.positive,
                    .solver = outcome_.options.solver,
                    .iteration = outcome_.options.iteration};
    options.tuning.per_target = job_.options.tuning.per_target;
    // Ridge's alpha goes with the weight of the rows, so a sample takes its share.
    const double share = outcome_.fit.model.l1_ratio ? 1 : weight_of(rows) / weights_.sum();
    for (double& alpha : options.penalty.values) alpha *= share;
    if (const auto& record = job_.encoding->record; record && record->has_own_penalties) {
      engine::System system(
          engine::checked_rows(job_.part(split.train), options.objective, options.execution),
          options.objective, engine::Plan{});
      return losses(engine::fit_overlapping_terms(std::move(system),
                                                  VectorXd::Constant(1, options.penalty.values[0]))
                        .model,
                    split.test);
    }
    Method method = job_.method;
    if (!method.kernel)
      return losses(method.fit(job_.part(split.train), options).model, split.test);
    // A kernel has a term for each row of the whole table, so rows are left out by their weights.
    VectorXd weights = VectorXd::Zero(weights_.size());
    weights(split.train) = weights_(split.train);
    return losses(method.fit({job_.data.x, job_.data.y, weights}, options).model, split.test);
  }

  /// The weighted squared errors of the training rows' mean, summed over the test rows.
  [[nodiscard]] VectorXd losses_of_mean(const Split& split) const {
    using Eigen::indexing::all;
    const VectorXd train = weights_(split.train), test = weights_(split.test);
    const Eigen::RowVectorXd mean = train.transpose() * targets_(split.train, all) / train.sum();
    return (targets_(split.test, all).rowwise() - mean).cwiseAbs2().transpose() * test;
  }

  [[nodiscard]] double weight_of(const std::vector<Index>& some) const {
    return weights_(some).sum();
  }

  /// The split of the sample that tests the rows whose value passes.
  [[nodiscard]] Split split(const std::function<bool(Index place)>& is_tested) const {
    Split found;
    for (Index i = 0; i < std::ssize(rows); ++i)
      (is_tested(i) ? found.test : found.train).push_back(rows[i]);
    return found;
  }

  std::vector<Index> rows;
  std::vector<double> values;  ///< Their cells in the column.

 private:
  const TableJob& job_;
  const Outcome& outcome_;
  MatrixXd targets_;
  VectorXd weights_;
};

OtherError error_from(OtherError::On on, const table::Column& column, const VectorXd& means,
                      const VectorXd& of_mean) {
  return {on, column, means.head(means.size() - 1), of_mean, means[means.size() - 1]};
}

constexpr Index fewest_judged = 25;

}  // namespace

void judge_on_later_rows(const TableJob& job, Outcome& outcome) {
  const std::optional<Index> column = date_column(*job.table);
  if (!column) return;
  const Refits refits(job, outcome, *column);
  if (std::ssize(refits.rows) < fewest_judged) return;
  std::vector<double> sorted = refits.values;
  const auto start = sorted.begin() + std::ssize(sorted) * 3 / 4;
  std::ranges::nth_element(sorted, start);
  const Split split = refits.split([&](Index i) { return refits.values[i] >= *start; });
  if (split.train.size() < split.test.size()) return;
  const double weight = refits.weight_of(split.test);
  outcome.also_held_out.push_back(error_from(
      OtherError::On::later_rows, job.table->schema().columns[*column],
      refits.losses(split).colwise().sum() / weight, refits.losses_of_mean(split) / weight));
}

void judge_on_new_groups(const TableJob& job, const FormulaJob& formula, Outcome& outcome) {
  const std::optional<Index> column = block_column(*job.table, job.copies);
  if (!column) return;
  const Refits refits(job, outcome, *column);
  std::map<double, Index> blocks;
  std::vector<Index> labels;
  labels.reserve(refits.values.size());
  for (const double value : refits.values)
    labels.push_back(blocks.try_emplace(value, blocks.size()).first->second);
  if (std::ssize(labels) < fewest_judged || std::ssize(blocks) < usual_folds) return;

  // Each block's losses when it is held out, and under the model itself.
  const Model& model = outcome.fit.model;
  const Index targets = model.targets(), count = std::ssize(blocks);
  MatrixXd held_out = MatrixXd::Zero(count, targets + 1), fitted = held_out;
  const MatrixXd own = refits.losses(model, refits.rows);
  for (Index i = 0; i < own.rows(); ++i) fitted.row(labels[i]) += own.row(i);
  // Beside a search a refit costs little. Beside one factorisation, only a small one does.
  const double work = double(labels.size()) * job.terms() * job.terms();
  const Index folds = work < 2e7 ? usual_folds : outcome.folds > 0 && work < 2e9 ? 3 : 1;
  double weight = 0;
  std::vector<Index> tested;
  VectorXd of_mean = VectorXd::Zero(targets);
  Split first;
  double first_error = 0;
  for (Index fold = 0; fold < folds; ++fold) {
    const auto is_tested = [&](Index i) { return labels[i] % usual_folds == fold; };
    const Split split = refits.split(is_tested);
    const MatrixXd losses = refits.losses(split);
    for (Index i = 0, k = 0; i < std::ssize(labels); ++i) {
      if (is_tested(i)) held_out.row(labels[i]) += losses.row(k++);
    }
    weight += refits.weight_of(split.test);
    of_mean += refits.losses_of_mean(split);
    if (fold == 0) first = split, first_error = losses.col(0).sum() / weight;
    for (Index block = fold; block < count; block += usual_folds) tested.push_back(block);
  }

  // Were the rows independent, a block's held-out loss would be its fitted one, scaled up to the
  // stated error and again for the fewer rows of a refit.
  const auto rows = double(outcome.fit.rows), fewer = 0.8 * double(labels.size());
  const VectorXd training = own.colwise().sum() / refits.weight_of(refits.rows);
  Eigen::ArrayXd rises = Eigen::ArrayXd::Zero(std::ssize(tested));
  double expected = 0;
  for (Index k = 0; k < targets; ++k) {
    const double stated = outcome.held_out_mse[k], known = outcome.fit.degrees_of_freedom[k];
    if (!(stated > 0 && training[k] > 0)) continue;
    const double df = known >= 0 ? std::min(known, 0.4 * fewer) : 0;
    const Eigen::ArrayXd usual =
        fitted(tested, k) / training[k] * (1 - df / rows) / (1 - df / fewer);
    rises += held_out(tested, k).array() / stated - usual;
    expected += usual.sum();
  }
  // A few blocks may carry all of a large rise, which then has a large standard error.
  const double rise = rises.sum(), doubt = (rises - rises.mean()).matrix().norm();
  if (!(rise > 0.15 * expected && rise > (rise > expected ? 1 : 2) * doubt)) return;
  VectorXd means = held_out.colwise().sum() / weight;
  // Terms that were found on all groups suit them better than new ones. One more search, without
  // the first fold, shows by how much.
  if (const auto searched = formula.error_of_search(job, first); searched && first_error > 0)
    means[0] *= std::clamp(*searched / first_error, 1.0, 3.0);
  outcome.also_held_out.push_back(error_from(
      OtherError::On::new_groups, job.table->schema().columns[*column], means, of_mean / weight));
  outcome.also_held_out.back().names_groups =
      job.table->schema().columns[*column].is_category() ||
      std::ranges::all_of(refits.values, [](double value) { return value == std::round(value); });
}

}  // namespace ridgeback::job
