#include "job/classes.hpp"

#include <algorithm>
#include <cmath>

#include "job/scorecard.hpp"
#include "report/text.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::job {
namespace {

using Eigen::MatrixXd;

Classes classes_of(const table::Column& target, Index rows) {
  const std::vector<std::string>& levels = target.levels;
  if (levels == std::vector<std::string>{"false", "true"})
    return {{"False", "True"}, LabelType::boolean};
  const bool are_numbers = std::ranges::all_of(
      levels, [](const std::string& level) { return table::plain_number(level).has_value(); });
  for (const std::string& level : levels) {
    const double value = are_numbers ? table::plain_number(level).value_or(0) : 0;
    if (value == std::floor(value) && std::abs(value) <= 1e15) continue;
    throw InvalidInput("the label ", report::quote(level), " is not a whole number of up to 15 ",
                       "digits\nhint: to predict a quantity, drop --classify");
  }
  constexpr Index few = 20;
  if (const Index count = std::ssize(levels); count > few && 2 * count > rows) {
    throw InvalidInput("the target has ", count, " different labels in ", rows,
                       " rows\nhint: give a column of classes, or drop --classify");
  }
  const bool are_codes = are_numbers && std::ranges::any_of(levels, table::is_spelled_as_code);
  return {levels, are_numbers && !are_codes ? LabelType::integer : LabelType::text};
}

void count_hits(const MatrixXd& labels, const Eigen::VectorXd& weights, Classification& outcome) {
  const Classes& classes = outcome.classifier.classes;
  const MatrixXd predicted = decide(outcome.held_out_scores, classes.multilabel);
  outcome.rows.resize(classes.names.size());
  Eigen::ArrayXd tested = Eigen::ArrayXd::Zero(std::ssize(classes.names)), found = tested;
  double total = 0, right = 0;
  Commonest commonest;
  for (Index row = 0; row < labels.rows(); ++row) {
    const double given = weights.size() > 0 ? weights[row] : 1;
    const double weight = std::isnan(outcome.held_out_scores(row, 0)) ? 0 : given;
    total += weight;
    commonest.add(labels.row(row), weight);
    if (predicted.row(row) == labels.row(row)) right += weight;
    for (Index j = 0; j < labels.cols(); ++j) {
      if (given == 0 || (classes.multilabel && labels(row, j) == 0)) continue;
      const Index k = classes.multilabel ? j : static_cast<Index>(labels(row, j));
      ++outcome.rows[k];
      tested[k] += weight;
      if (predicted(row, j) == labels(row, j)) found[k] += weight;
    }
  }
  outcome.accuracy = right / total;
  outcome.baseline = commonest.weight() / total;
  outcome.recalls = found / tested;
}

}  // namespace

ClassJob::ClassJob(TableJob& job, bool balanced) : is_balanced_(balanced) {
  const std::vector<table::Column>& targets = job.table->targets();
  if (targets.size() > 1) {
    classes_.multilabel = true;
    for (const table::Column& target : targets) classes_.names.push_back(target.name);
  } else {
    classes_ = classes_of(targets[0], job.table->rows());
  }
  if (classes_.multilabel && job.options.tuning.score == Score::accuracy) {
    throw InvalidInput("accuracy takes each row to have one class, and these have several labels",
                       "\nhint: drop --score");
  }
  job.require_room_for_rows(classes_.targets(), "--classify");
  labels_ = job.table->target_cells();
  job.replace_targets(
      code_classes(labels_, classes_, job.table->weights(), {.balanced = balanced}));
}

void ClassJob::complete(TableJob& job, const FormulaJob& formula, Outcome& outcome) const {
  Classification found{.classifier = {outcome.fit.model, classes_},
                       .held_out_scores = formula.held_out_predictions(job, outcome, false),
                       .is_balanced = is_balanced_};
  // Scores on folds of whole groups lack what a group's own level adds, so they are weaker than
  // those for the groups that the model knows.
  found.classifier.calibration = calibrate(
      job.group ? formula.held_out_predictions(job, outcome, true) : found.held_out_scores,
      job.data.y, job.data.weights, classes_.multilabel);
  const MatrixView own = job.own_weights();
  const Eigen::VectorXd weights = own.empty() ? Eigen::VectorXd() : Eigen::VectorXd(own.to_eigen());
  count_hits(labels_.to_eigen(), weights, found);
  // The scores' squared error, against which the one on new groups is measured.
  if (!outcome.held_out_mse.allFinite()) {
    const Eigen::ArrayXXd squares = (found.held_out_scores - job.data.y.to_eigen()).cwiseAbs2();
    Eigen::ArrayXd shares = weights.size() > 0 ? weights : Eigen::VectorXd::Ones(squares.rows());
    shares = squares.col(0).isNaN().select(0, shares);
    outcome.held_out_mse =
        (squares.isNaN().select(0, squares).colwise() * shares).colwise().sum().transpose() /
        shares.sum();
  }
  outcome.classification = std::move(found);
}

}  // namespace ridgeback::job
