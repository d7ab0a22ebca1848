// A saved model, and its scores on test rows, as text for a terminal.

#include <algorithm>
#include <cmath>
#include <limits>

#include "job/names.hpp"
#include "present/classes.hpp"
#include "present/formula_summary.hpp"
#include "present/prediction_facts.hpp"
#include "report/text.hpp"

namespace ridgeback {
namespace {

/// A row for each term and a column for each target.
std::string coefficient_table(const Model& model) {
  std::vector<std::vector<std::string>> rows{{"Target"}};
  for (const std::string& name : job::target_names(model)) rows[0].push_back(report::spelled(name));
  const auto add = [&](std::string_view label, const auto& values) {
    std::vector<std::string>& row = rows.emplace_back(1, report::spelled(label));
    for (const double value : values) row.push_back(report::general(value));
  };
  if (!has_own_penalties(model)) {
    add("Penalty λ", model.lambdas);
    add("Penalty alpha", model.alphas);
  }
  if (model.l1_ratio) add("L1 ratio", std::vector(model.targets(), *model.l1_ratio));
  rows.push_back({""});
  add("(intercept)", model.intercepts);
  const Eigen::MatrixXd coefficients = model.coefficients.to_eigen();
  const std::vector<std::string> terms = term_names(model);
  for (Index term = 0; term < std::ssize(terms); ++term) add(terms[term], coefficients.row(term));
  const std::string kernel = job::kernel_text(model);
  return (kernel.empty() ? "" : "Kernel: " + kernel + "\n\n") + report::aligned(rows);
}

}  // namespace

std::string TableModel::text() const {
  std::string facts = present::formula_facts(model) + present::prediction_facts(model);
  if (!classifier) {
    facts += present::ranking_of(model, std::numeric_limits<std::size_t>::max());
    return facts + (facts.empty() ? "" : "\n") + coefficient_table(model);
  }
  const Model scores = job::named_scores(*classifier);
  const std::optional<Calibration>& calibration = classifier->calibration;
  return present::classes_fact(classifier->classes) + facts + '\n' + coefficient_table(scores) +
         (calibration ? '\n' + present::calibration_text(*calibration, scores.target_names) : "");
}

std::string TestScores::text() const {
  const bool has_classes = std::ranges::any_of(lines, &TestScore::is_class);
  const bool has_numbers = !std::ranges::all_of(lines, &TestScore::is_class);
  std::vector<std::vector<std::string>> rows{{"Model", "Target", "Rows"}};
  if (has_numbers) rows[0].insert(rows[0].end(), {"RMSE", "MAE", "R²"});
  if (has_classes) rows[0].insert(rows[0].end(), {"Accuracy", "Baseline"});
  if (std::ranges::any_of(lines, &TestScore::has_rivals)) rows[0].emplace_back("Behind best");
  for (const TestScore& result : lines) {
    auto& row =
        rows.emplace_back(std::vector{report::spelled(result.model), report::spelled(result.target),
                                      report::grouped(result.rows)});
    const auto add = [&](bool applies, const std::string& figure) {
      row.push_back(applies ? figure : "-");
    };
    if (has_numbers) {
      add(!result.is_class, report::general(std::sqrt(result.loss)));
      add(!result.is_class, report::general(result.absolute_error));
      add(!result.is_class && std::isfinite(result.r2), report::r_squared(result.r2));
    }
    if (has_classes) {
      add(result.is_class, report::fixed(100 * (1 - result.loss), 2) + "%");
      add(result.is_class, report::fixed(100 * result.baseline, 2) + "%");
    }
    if (!result.has_rivals) continue;
    row.push_back(result.is_best ? "best"
                                 : report::general(result.behind, 3) + " ± " +
                                       report::general(result.behind_error, 2));
  }
  return report::aligned(rows);
}

}  // namespace ridgeback
