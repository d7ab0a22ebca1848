#include "present/classes.hpp"

#include <algorithm>
#include <cmath>

#include "present/formula_summary.hpp"
#include "present/overview.hpp"
#include "present/summary.hpp"
#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::present {
namespace {

/// Points past `predict` if a class has under 40% of an even share of the rows.
std::string rare_class_fact(const Outcome& regression) {
  const job::Classification& outcome = regression.classification.value();
  const Classes& classes = outcome.classifier.classes;
  const auto rarest = std::ranges::min_element(outcome.rows);
  const Index even = classes.multilabel ? 2 : std::ssize(classes.names);
  if (outcome.is_balanced || 5 * even * *rarest >= 2 * regression.fit.rows) return "";
  return fact(
      "Rare class",
      report::quote(classes.names[rarest - outcome.rows.begin()]) +
          (regression.account.names_flags
               ? "; predict --probabilities gives its chance, and --balance predicts it more often"
               : "; predict_proba gives its chance, and balance=True predicts it more often"));
}

}  // namespace

Figures class_figures(const Classifier& classifier, const MatrixView& scores,
                      bool with_probabilities) {
  const Classes& classes = classifier.classes;
  Figures table{classes.names, decide(scores, classes.multilabel)};
  if (!classes.multilabel) {
    table.names = {"class"};
    table.classes = classes.names;
  }
  if (!with_probabilities) return table;
  if (!classifier.calibration) {
    throw InvalidInput("the classifier was saved without a calibration\nhint: fit it again, with ",
                       "probability=True in Python");
  }
  const Index count = std::ssize(classes.names);
  table.values.conservativeResize(Eigen::NoChange, table.values.cols() + count);
  table.values.rightCols(count) = classifier.calibration->probabilities(scores);
  for (const std::string& name : classes.names) table.names.push_back("P(" + name + ")");
  return table;
}

std::string classes_fact(const Classes& classes) {
  std::string list;
  for (const std::string& name : classes.names)
    list += (list.empty() ? "" : ", ") + report::quote(name);
  return fact(classes.multilabel ? "Labels" : "Classes", list);
}

std::string class_summary(const Outcome& regression) {
  const job::Classification& outcome = regression.classification.value();
  const auto percent = [](double share) {
    return std::isfinite(share) ? report::fixed(100 * share, 2) + "%" : "-";
  };
  std::vector<std::vector<std::string>> rows{{"Class", "Rows", "Held-out recall"}};
  for (Index k = 0; k < outcome.recalls.size(); ++k) {
    rows.push_back({report::spelled(outcome.classifier.classes.names[k]),
                    report::grouped(outcome.rows[k]), percent(outcome.recalls[k])});
  }
  const std::string how = name_of(regression.held_out_by, regression.folds);
  return data_facts(regression) + formula_facts(regression.fit.model) +
         penalty_fact(regression, 0) +
         fact("Held-out accuracy", percent(outcome.accuracy) + " (" + how + ")") +
         search_facts(regression) + outlook_facts(regression, 0) +
         fact("Baseline", percent(outcome.baseline) + ", by always giving the commonest answer") +
         rare_class_fact(regression) + '\n' + report::aligned(rows) +
         (regression.account.names_flags ? "\n--json" : "\nto_dict()") +
         " lists the coefficients.\n";
}

}  // namespace ridgeback::present
