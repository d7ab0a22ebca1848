#include "classify.hpp"

#include <algorithm>
#include <cmath>

#include "fit/outlying_rows.hpp"
#include "job/scorecard.hpp"
#include "job/summary.hpp"
#include "report/text.hpp"
#include "table/meaning.hpp"

namespace ridgeback::cli {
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

void assess(const MatrixXd& labels, const Eigen::VectorXd& weights, ClassOutcome& outcome) {
  const Classes& classes = outcome.classifier.classes;
  const MatrixXd predicted = decide(outcome.held_out_scores, classes.multilabel);
  outcome.rows.resize(classes.names.size());
  Eigen::ArrayXd tested = Eigen::ArrayXd::Zero(std::ssize(classes.names)), found = tested;
  double total = 0, right = 0;
  job::Commonest commonest;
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

/// Points past `predict` if a class has under 40% of an even share of the rows.
std::string rare_class_fact(const ClassOutcome& outcome) {
  const Classes& classes = outcome.classifier.classes;
  const auto rarest = std::ranges::min_element(outcome.rows);
  const Index even = classes.multilabel ? 2 : std::ssize(classes.names);
  if (outcome.is_balanced || 5 * even * *rarest >= 2 * outcome.regression.fit.rows) return "";
  return job::fact(
      "Rare class",
      report::quote(classes.names[rarest - outcome.rows.begin()]) +
          "; predict --probabilities gives its chance, and --balance predicts it more often");
}

}  // namespace

Figures class_figures(const Classifier& classifier, const MatrixView& scores,
                      bool with_probabilities) {
  const Classes& classes = classifier.classes;
  Figures table{classes.names, decide(scores, classes.multilabel)};
  if (!classes.multilabel) {
    table.header = {"class"};
    table.text_column = 0;
    table.texts = classes.names;
  }
  if (!with_probabilities) return table;
  if (!classifier.calibration) {
    throw InvalidInput("the classifier was saved without a calibration\nhint: fit it again, with ",
                       "probability=True in Python");
  }
  const Index count = std::ssize(classes.names);
  table.cells.conservativeResize(Eigen::NoChange, table.cells.cols() + count);
  table.cells.rightCols(count) = classifier.calibration->probabilities(scores);
  for (const std::string& name : classes.names) table.header.push_back("P(" + name + ")");
  return table;
}

ClassOutcome classify(job::TableJob& job, bool balanced) {
  const Options& options = job.options;
  const Data& data = job.data;
  const std::vector<std::string>& targets = job.encoding->targets;
  const Classes classes = targets.size() > 1 ? Classes{.names = targets, .multilabel = true}
                                             : classes_of(job.table->targets()[0], data.x.rows);
  job.require_room_for_rows(classes.targets(), "--classify");
  job.require_room_to_factor();
  job.hold_targets();
  ClassifierFit fitted = fit_classifier(data, classes, options, {.balanced = balanced});
  HeldOutFit& regression = fitted.regression;
  ClassOutcome outcome{
      .regression = {.options = options,
                     .fit = std::move(regression.fit),
                     .rows_read = data.x.rows,
                     .held_out_by =
                         regression.folds > 0 ? Criterion::folds : Criterion::leave_one_out,
                     .folds = regression.folds},
      .classifier = std::move(fitted.classifier),
      .held_out_scores = std::move(regression.predictions),
      .is_balanced = balanced};
  if (regression.folds > 0) outcome.regression.options.tuning.criterion = Criterion::folds;
  outcome.regression.fit.model = named_scores(outcome.classifier);
  job.name(outcome.classifier.model);
  assess(data.y.to_eigen(), fitted.coded.weights, outcome);
  return outcome;
}

void calibrate_for_known_groups(const job::TableJob& job, bool balanced, ClassOutcome& outcome) {
  const Data& data = job.data;
  Classifier& classifier = outcome.classifier;
  const auto [targets, weights] =
      code_classes(data.y, classifier.classes, data.weights, {.balanced = balanced});
  Options options = job.options;
  options.tuning = {};
  options.penalty = Penalties::alpha({classifier.model.alphas[0]});
  const MatrixXd scores = engine::without_outliers(
      fit_and_hold_out({data.x, targets, weights}, options).predictions, outcome.regression.fit);
  classifier.calibration = calibrate(scores, targets, weights, classifier.classes.multilabel);
}

Model named_scores(const Classifier& classifier) {
  Model model = classifier.model;
  const std::vector<std::string>& names = classifier.classes.names;
  model.target_names.assign(names.end() - model.targets(), names.end());
  return model;
}

std::string classes_fact(const Classes& classes) {
  std::string list;
  for (const std::string& name : classes.names)
    list += (list.empty() ? "" : ", ") + report::quote(name);
  return job::fact(classes.multilabel ? "Labels" : "Classes", list);
}

std::string summary_of(const ClassOutcome& outcome) {
  const job::Outcome& regression = outcome.regression;
  const auto percent = [](double share) {
    return std::isfinite(share) ? report::fixed(100 * share, 2) + "%" : "-";
  };
  std::vector<std::vector<std::string>> rows{{"Class", "Rows", "Held-out recall"}};
  for (Index k = 0; k < outcome.recalls.size(); ++k) {
    rows.push_back({report::spelled(outcome.classifier.classes.names[k]),
                    report::grouped(outcome.rows[k]), percent(outcome.recalls[k])});
  }
  const std::string how = job::name_of(regression.held_out_by, regression.folds);
  return data_facts(regression) + penalty_fact(regression, 0) +
         job::fact("Held-out accuracy", percent(outcome.accuracy) + " (" + how + ")") +
         job::fact("Baseline",
                   percent(outcome.baseline) + ", by always giving the commonest answer") +
         rare_class_fact(outcome) + '\n' + report::aligned(rows) +
         "\n--json lists the coefficients.\n";
}

}  // namespace ridgeback::cli
