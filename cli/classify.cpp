#include "classify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "csv_output.hpp"
#include "io/cells.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "validation.hpp"

namespace ridgeback::cli {
namespace {

using Eigen::MatrixXd;

/// Sorts the labels as numbers if all are, so that 1 and 1.0 are one class, and else as text.
/// `labels` goes from positions in `texts` to positions among the classes.
Classes number_classes(MatrixXd& labels, const std::vector<std::string>& texts) {
  std::set<std::size_t> used;
  for (const double label : labels.reshaped()) used.insert(static_cast<std::size_t>(label));
  const bool are_numbers =
      std::ranges::all_of(used, [&](auto i) { return io::parse_number(texts[i]).has_value(); });
  Classes classes{.type = are_numbers ? LabelType::integer : LabelType::text};
  std::map<std::pair<double, std::string>, std::vector<std::size_t>> spellings;
  for (const std::size_t i : used) {
    if (!io::is_utf8(texts[i])) {
      throw InvalidInput("the label ", io::quote(texts[i]),
                         " is not UTF-8\nhint: save the table as UTF-8");
    }
    const double value = are_numbers ? io::parse_number(texts[i]).value_or(0) + 0.0 : 0;
    if (value != std::floor(value) || std::abs(value) > 1e15) {
      throw InvalidInput("the label ", io::quote(texts[i]), " is not a whole number of up to 15 ",
                         "digits\nhint: to predict a quantity, drop --classify");
    }
    spellings[{value, are_numbers ? fmt::format("{:.0f}", value) : texts[i]}].push_back(i);
  }
  std::vector<double> positions(texts.size());
  for (const auto& [key, members] : spellings) {
    for (const std::size_t i : members) positions[i] = double(classes.names.size());
    classes.names.push_back(key.second);
  }
  for (double& label : labels.reshaped()) label = positions[static_cast<std::size_t>(label)];
  constexpr std::size_t few = 20;
  if (const auto count = classes.names.size(); count > few && 2 * Index(count) > labels.rows()) {
    throw InvalidInput("the target has ", count, " different labels in ", labels.rows(),
                       " rows\nhint: give a column of classes, or drop --classify");
  }
  return classes;
}

void assess(const MatrixXd& labels, const Eigen::VectorXd& weights, ClassOutcome& outcome) {
  const Classes& classes = outcome.classifier.classes;
  const MatrixXd predicted = decide(outcome.held_out_scores, classes.multilabel);
  outcome.rows.resize(classes.names.size());
  Eigen::ArrayXd tested = Eigen::ArrayXd::Zero(std::ssize(classes.names)), found = tested;
  double total = 0, right = 0;
  for (Index row = 0; row < labels.rows(); ++row) {
    const double given = weights.size() > 0 ? weights[row] : 1;
    const double weight = std::isnan(outcome.held_out_scores(row, 0)) ? 0 : given;
    total += weight;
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
  outcome.recalls = found / tested;
}

struct ClassTable {
  std::vector<std::string> header;
  MatrixXd cells;
  TextColumn labels;
};

ClassTable table_of(const Classifier& classifier, const MatrixView& scores,
                    bool with_probabilities) {
  const Classes& classes = classifier.classes;
  ClassTable table{classes.names, decide(scores, classes.multilabel)};
  if (!classes.multilabel) {
    table.header = {"class"};
    table.labels.texts = classes.names;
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

}  // namespace

ClassOutcome classify(const Data& data, const std::vector<std::string>& texts,
                      const std::vector<std::string>& targets, const Options& options,
                      bool balanced) {
  MatrixXd labels = data.y.to_eigen();
  const Classes classes = targets.size() > 1 ? Classes{.names = targets, .multilabel = true}
                                             : number_classes(labels, texts);
  ClassifierFit fitted =
      fit_classifier({data.x, labels, data.weights}, classes, options, {.balanced = balanced});
  HeldOutFit& regression = fitted.regression;
  ClassOutcome outcome{
      .regression = {.options = options,
                     .fit = std::move(regression.fit),
                     .rows_read = data.x.rows,
                     .held_out_by =
                         regression.folds > 0 ? Criterion::folds : Criterion::leave_one_out,
                     .folds = regression.folds},
      .classifier = std::move(fitted.classifier),
      .held_out_scores = std::move(regression.predictions)};
  if (regression.folds > 0) outcome.regression.options.tuning.criterion = Criterion::folds;
  outcome.regression.fit.model = named_scores(outcome.classifier);
  assess(labels, fitted.coded.weights, outcome);
  return outcome;
}

Model named_scores(const Classifier& classifier) {
  Model model = classifier.model;
  const std::vector<std::string>& names = classifier.classes.names;
  model.target_names.assign(names.end() - model.targets(), names.end());
  return model;
}

void write_classes(const std::string& file, const Classifier& classifier, const MatrixView& scores,
                   bool with_probabilities) {
  const ClassTable table = table_of(classifier, scores, with_probabilities);
  write_csv(file, table.header, table.cells, table.labels);
}

void write_held_out(const std::string& file, const ClassOutcome& outcome) {
  const MatrixXd& scores = outcome.held_out_scores;
  ClassTable table = table_of(outcome.classifier, scores, true);
  table.header.insert(table.header.begin(), "row");
  ++table.labels.column;
  write_csv(file, table.header, numbered_rows(scores, table.cells), table.labels);
}

}  // namespace ridgeback::cli
