// The text that `fit` prints.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "classify.hpp"
#include "io/text.hpp"
#include "names.hpp"
#include "outcome.hpp"
#include "terminal.hpp"
#include "terms.hpp"
#include "validation.hpp"

namespace ridgeback::cli {
namespace {

std::string fact(std::string_view label, std::string_view value) {
  return fmt::format("{:<20}{}\n", label, value);
}

std::string name_of(Criterion criterion, Index folds) {
  if (criterion == Criterion::folds) return folds == 1 ? "a hold-out" : io::counted(folds, "fold");
  if (criterion == Criterion::evidence) return "evidence";
  return criterion == Criterion::gcv ? "GCV" : "leave-one-out";
}

std::string how_chosen(const Outcome& outcome) {
  const Options& options = outcome.options;
  if (outcome.max_norm) return fmt::format("for a norm of at most {:g}", *outcome.max_norm);
  if (outcome.fit.report.method == "sgd") return "averaging takes its place";
  if (!options.penalty.values.empty()) {
    return options.penalty.values[0] == 0 ? "as given: least squares" : "as given";
  }
  const Tuning& tuning = options.tuning;
  std::string text = fmt::format("chosen by {}", name_of(tuning.criterion, outcome.folds));
  if (tuning.score != Score::squared_error) text += fmt::format(" on {}", key_of(tuning.score));
  if (!tuning.grid.values.empty()) {
    text += " from " + io::counted(std::ssize(tuning.grid.values), "value");
  }
  return text + (tuning.one_standard_error ? ", one-standard-error rule" : "");
}

std::string iteration_facts(const Outcome& outcome) {
  const Fit& fit = outcome.fit;
  const Convergence& convergence = *fit.report.convergence;
  const bool by_gradients = fit.report.method == "cg";
  std::string kind = "ridge";
  if (const auto ratio = fit.model.l1_ratio) {
    kind = ratio == 1 ? "lasso" : fmt::format("elastic net, L1 ratio {:g}", *ratio);
  }
  return fact("Model", kind + (outcome.options.positive ? ", no negative coefficient" : "")) +
         fact("Solver",
              fmt::format("{}, {}, {} {:.2g}{}",
                          by_gradients ? "conjugate gradients" : "coordinate descent",
                          io::counted(std::ranges::max(convergence.steps), "iteration"),
                          by_gradients ? "residual" : "gap", std::ranges::max(convergence.reached),
                          convergence.converged ? "" : ": NOT CONVERGED"));
}

std::string data_facts(const Outcome& outcome) {
  const Fit& fit = outcome.fit;
  const Objective& objective = outcome.options.objective;
  std::string rows = fmt::format("{} used", fmt::group_digits(fit.rows));
  if (const Index dropped = outcome.rows_read - fit.rows; dropped > 0) {
    rows += fmt::format(", {} of weight 0 dropped", fmt::group_digits(dropped));
  }
  std::string terms = fmt::format("{}", fmt::group_digits(fit.model.features()));
  if (objective.degree > 1) terms += fmt::format(", with powers up to {}", objective.degree);
  if (objective.map) terms += ", as " + io::counted(objective.map->terms(), "term");
  terms += objective.standardize ? ", standardised" : ", not standardised";
  if (!objective.fit_intercept) terms += ", no intercept";
  const std::string kernel = kernel_text(fit.model);
  std::string text =
      fact("Rows", rows) + fact("Features", terms) + (kernel.empty() ? "" : fact("Kernel", kernel));
  if (fit.report.convergence) return text + iteration_facts(outcome);
  if (fit.report.method == "sgd") return text + fact("Solver", "averaged SGD, one pass");
  if (!kernel.empty()) return text;
  const Index count = fit.model.coefficients.rows;
  const std::string rank =
      fmt::format("{} of {}{}", fmt::group_digits(fit.rank), fmt::group_digits(count),
                  fit.rank < count ? ": the data cannot tell some terms apart" : "");
  return text + fact("Rank", rank);
}

std::string held_out_facts(const Outcome& outcome, Index target) {
  const double mse = outcome.held_out_mse[target];
  if (!std::isfinite(mse)) return fact("Held-out error", "cannot be computed from these rows");
  std::string text =
      fact("Held-out error", fmt::format("RMSE {:.6g}, MSE {:.6g} ± {:.2g} ({})", std::sqrt(mse),
                                         mse, outcome.held_out_mse_errors[target],
                                         outcome.held_out_by == Criterion::gcv
                                             ? "GCV estimate"
                                             : name_of(outcome.held_out_by, outcome.folds)));
  if (const double r2 = outcome.held_out_r2(target); std::isfinite(r2)) {
    const bool is_centred = outcome.options.objective.fit_intercept;
    text += fact("Held-out R²", fmt::format("{:.4f}{}", r2, is_centred ? "" : " (uncentred)"));
  }
  if (outcome.held_out_scores.size() > 0) {
    text += fact("Held-out score", fmt::format("{} {:.4g}", key_of(outcome.options.tuning.score),
                                               outcome.held_out_scores[target]));
  }
  return text;
}

std::string assumption(const Outcome& outcome) {
  if (outcome.risk.spare_rows == 0) return "";
  return fact("Which assumes", "a linear signal, and independent noise of one variance");
}

/// Ranked by how far one standard deviation of the term moves the prediction.
std::string largest_coefficients(const Outcome& outcome, Index target, Index most) {
  const Model& model = outcome.fit.model;
  const Eigen::MatrixXd coefficients = model.coefficients.middle_cols(target, 1).to_eigen();
  const auto effect = [&](Index term) {
    return coefficients(term) * outcome.fit.term_deviations[term];
  };
  std::vector<Index> order(coefficients.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index t) { return std::abs(effect(t)); });
  order.resize(std::min(most, coefficients.size()));

  const std::vector<std::string> names = term_names(model);
  std::vector<std::vector<std::string>> rows{{"Term", "Coefficient", "Effect of 1 SD"}};
  for (const Index term : order) {
    rows.push_back({io::printable(names[term]), fmt::format("{:.6g}", coefficients(term)),
                    fmt::format("{:+.6g}", effect(term))});
  }
  if (outcome.options.objective.fit_intercept) {
    rows.push_back({"(intercept)", fmt::format("{:.6g}", model.intercepts[target])});
  }
  const Index hidden = coefficients.size() - std::ssize(order);
  if (hidden == 0) return aligned(rows);
  return aligned(rows) +
         fmt::format("  and {}; --json lists all\n", io::counted(hidden, "smaller term"));
}

/// One line a target, for when a section each would not fit the screen.
std::string table_of_targets(const Outcome& outcome) {
  const Model& model = outcome.fit.model;
  const auto number = [](double value) {
    return std::isfinite(value) ? fmt::format("{:.4g}", value) : "-";
  };
  const auto mostly = [&](Index target) {
    if (!outcome.has_risk()) return std::string("-");
    const std::string line = outcome.dominant_error(target);
    return outcome.risk.spare_rows == 0 ? "σ² unknown" : line.substr(0, line.find(' '));
  };
  std::vector<std::vector<std::string>> rows{
      {"Target", "λ", "Degrees of freedom", "Held-out RMSE", "Held-out R²", "Mostly"}};
  for (Index target = 0; target < model.targets(); ++target) {
    rows.push_back({io::printable(model.target_names[target]), number(model.lambdas[target]),
                    number(outcome.fit.degrees_of_freedom[target]),
                    number(std::sqrt(outcome.held_out_mse[target])),
                    number(outcome.held_out_r2(target)), mostly(target)});
    if (outcome.held_out_scores.size() > 0)
      rows.back().push_back(number(outcome.held_out_scores[target]));
  }
  if (outcome.held_out_scores.size() > 0)
    rows[0].emplace_back(key_of(outcome.options.tuning.score));
  return fact("Penalty", how_chosen(outcome)) +
         fact("Held-out error", fmt::format("by {}", name_of(outcome.held_out_by, outcome.folds))) +
         '\n' + aligned(rows) + "\n--json lists the coefficients.\n";
}

}  // namespace

std::string summary_of(const Outcome& outcome) {
  const Model& model = outcome.fit.model;
  std::string text = data_facts(outcome);
  if (model.targets() > 2) return text + table_of_targets(outcome);
  for (Index target = 0; target < model.targets(); ++target) {
    text += '\n' + fact("Target", io::printable(model.target_names[target]));
    text += fact("Penalty", fmt::format("λ = {:.4g} (alpha = {:.4g}), {}", model.lambdas[target],
                                        model.alphas[target], how_chosen(outcome)));
    if (model.l1_ratio || outcome.options.positive) {
      const Eigen::ArrayXXd theta = model.coefficients.middle_cols(target, 1).to_eigen();
      text += fact("Terms not 0", fmt::format("{} of {}", (theta != 0).count(), theta.size()));
    } else if (const double freedom = outcome.fit.degrees_of_freedom[target]; freedom >= 0) {
      text += fact("Degrees of freedom", fmt::format("{:.2f}", freedom));
    }
    text += held_out_facts(outcome, target);
    if (outcome.has_risk()) {
      text += fact("Source of error", outcome.dominant_error(target)) + assumption(outcome);
    }
    if (!kernel_text(model).empty()) continue;
    text += '\n' + largest_coefficients(outcome, target, model.targets() == 1 ? 12 : 5);
  }
  return text;
}

std::string classes_fact(const Classes& classes) {
  std::string list;
  for (const std::string& name : classes.names)
    list += (list.empty() ? "" : ", ") + io::quote(name);
  return fact(classes.multilabel ? "Labels" : "Classes", list);
}

std::string summary_of(const ClassOutcome& outcome) {
  const Outcome& regression = outcome.regression;
  const Model& model = outcome.classifier.model;
  const auto percent = [](double share) {
    return std::isfinite(share) ? fmt::format("{:.2f}%", 100 * share) : "-";
  };
  std::vector<std::vector<std::string>> rows{{"Class", "Rows", "Held-out recall"}};
  for (Index k = 0; k < outcome.recalls.size(); ++k) {
    rows.push_back({io::printable(outcome.classifier.classes.names[k]),
                    fmt::format("{}", fmt::group_digits(outcome.rows[k])),
                    percent(outcome.recalls[k])});
  }
  return data_facts(regression) +
         fact("Penalty", fmt::format("λ = {:.4g} (alpha = {:.4g}), {}", model.lambdas[0],
                                     model.alphas[0], how_chosen(regression))) +
         fact("Held-out accuracy", fmt::format("{} ({})", percent(outcome.accuracy),
                                               name_of(regression.held_out_by, regression.folds))) +
         '\n' + aligned(rows) + "\n--json lists the coefficients.\n";
}

}  // namespace ridgeback::cli
