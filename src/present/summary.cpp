#include "present/summary.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "job/names.hpp"
#include "present/formula_summary.hpp"
#include "present/overview.hpp"
#include "report/text.hpp"
#include "ridgeback/formula.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/meaning.hpp"
#include "table/encoding.hpp"
#include "table/names.hpp"

namespace ridgeback::present {
namespace {

using report::aligned, report::append, report::counted, report::fixed, report::general;
using report::grouped, report::join, report::spelled;

const char* key_of(Score score) { return job::score_keys.at(static_cast<std::size_t>(score)); }

std::string how_chosen(const Outcome& outcome) {
  const Options& options = outcome.options;
  if (outcome.groups) return "the least of the groups', chosen by evidence";
  if (outcome.max_norm) return "for a norm of at most " + general(*outcome.max_norm);
  if (outcome.fit.report.method == "sgd") return "averaging takes its place";
  if (!options.penalty.values.empty()) {
    return options.penalty.values[0] == 0 ? "as given: least squares" : "as given";
  }
  const Tuning& tuning = options.tuning;
  std::string text = "chosen by " + name_of(tuning.criterion, outcome.folds);
  if (tuning.score != Score::squared_error) append(text, " on ", key_of(tuning.score));
  if (!tuning.grid.values.empty()) {
    text += " from " + counted(std::ssize(tuning.grid.values), "value");
  }
  if (tuning.one_standard_error) text += ", one-standard-error rule";
  if (const auto& selection = outcome.fit.selection; selection) {
    const Eigen::ArrayXd taken = outcome.fit.model.lambdas, best = tuning.one_standard_error
                                                                       ? selection->one_se_lambdas
                                                                       : selection->best_lambdas;
    if (((taken - best).abs() > 1e-3 * best).any()) text += ", and moved for the known groups";
  }
  return text;
}

std::string iteration_facts(const Outcome& outcome) {
  const Fit& fit = outcome.fit;
  const Convergence& convergence = *fit.report.convergence;
  const bool by_gradients = fit.report.method == "cg";
  std::string kind = "ridge";
  if (const auto ratio = fit.model.l1_ratio) {
    kind = ratio == 1 ? "lasso" : "elastic net, L1 ratio " + general(*ratio);
  }
  return fact("Model", kind + (outcome.options.positive ? ", no negative coefficient" : "")) +
         fact("Solver", join(by_gradients ? "conjugate gradients, " : "coordinate descent, ",
                             counted(std::ranges::max(convergence.steps), "iteration"),
                             by_gradients ? ", residual " : ", gap ",
                             general(std::ranges::max(convergence.reached), 2),
                             convergence.converged ? "" : ": NOT CONVERGED"));
}

std::string row_facts(const Outcome& outcome) {
  const table::Account& account = outcome.account;
  std::string text = grouped(outcome.fit.rows) + " used";
  const auto add = [&](Index count, const char* which) {
    if (count > 0) append(text, ", ", grouped(count), " ", which, " dropped");
  };
  add(account.rows_without_target, "without a target");
  add(account.incomplete_rows, "with a missing value");
  add(account.totals, "of totals");
  add(outcome.rows_read - account.dropped() - outcome.fit.rows, "of weight 0");
  text = fact("Rows", text);
  if (outcome.copies > 0) {
    text += fact("Copies",
                 join(counted(outcome.copies, "row"), outcome.copies > 1 ? " repeat" : " repeats",
                      " an earlier one; copies are held out together"));
  }
  if (account.first_total.empty()) return text;
  return text + fact("Totals", join(account.totals > 1 ? "from " : "in ", account.first_total,
                                    account.totals > 1 ? " on" : "", "; to fit such rows, give ",
                                    account.names_flags ? "--keep-totals" : "keep_totals=True"));
}

/// What became of the columns that were not plain numbers.
std::string column_facts(const Outcome& outcome, const table::Encoding& encoding) {
  std::vector<std::string> left_out, filled, encoded, dates, units;
  std::vector<std::string> codes, read;
  std::string way_to_keep;
  const table::Readings& readings = encoding.schema.readings;
  for (const auto& [name, reading] : readings) {
    if (const std::string unit = reading.unit.value_or(""); !unit.empty())
      units.push_back(spelled(join(name, " in ", unit)));
    if (reading.is_given || !reading.pattern.empty() || reading.is_duration())
      read.push_back(spelled(join(name, " as ", reading.how())));
    if (reading.is_scaled && !reading.is_given) read.push_back(spelled(name) + " with magnitudes");
    if (reading.codes.empty()) continue;
    const auto column = std::ranges::find(encoding.schema.columns, name, &table::Column::name);
    const bool is_date =
        column != encoding.schema.columns.end() && column->kind == table::Column::Kind::date;
    for (const double code : reading.codes) {
      codes.push_back(
          join(is_date ? table::date_text(std::llround(code * 86'400'000)) : table::level_of(code),
               " in ", spelled(name)));
    }
    if (way_to_keep.empty())
      way_to_keep = table::read_option({.names_flags = outcome.account.names_flags}, name,
                                       is_date ? "date" : "number");
  }
  for (const auto& [name, reason] : outcome.account.left_out)
    left_out.push_back(name.starts_with("__index_level_")
                           ? "the frame's index"
                           : join(spelled(name), " (", text_of(reason), ")"));
  const table::PlainTerms* plain = encoding.plain();
  const std::vector<table::Column>& columns = encoding.schema.columns;
  for (Index j = 0; j < std::ssize(columns); ++j) {
    const table::Column& column = columns[j];
    if (column.kind == table::Column::Kind::date) dates.push_back(spelled(column.name));
    if (!column.is_category()) {
      if (column.missing > 0)
        filled.push_back(join(spelled(column.name), " (", counted(column.missing, "cell"), ")"));
      continue;
    }
    const bool has_reference = plain != nullptr && plain->has_reference(j);
    encoded.push_back(join(spelled(column.name), " (", counted(std::ssize(column.levels), "level"),
                           column.missing > 0 ? " with missing" : "",
                           has_reference ? ", against " + report::quote(column.levels[0]) : "",
                           ")"));
  }
  const auto line = [](const char* label, const std::vector<std::string>& items,
                       const std::string& how) {
    return items.empty() ? "" : fact(label, report::listed(items, 4) + how);
  };
  return line("Left out", left_out, "") + line("Read", read, "") +
         line("Missing", codes, join("; to keep such a code as a value, give ", way_to_keep)) +
         line("Filled", filled, ", with the mean and an indicator") + line("Encoded", encoded, "") +
         line("Dates", dates, ", as days since 1970") + line("Units", units, "");
}

std::string feature_facts(const Outcome& outcome) {
  const Model& model = outcome.fit.model;
  const Objective& objective = outcome.options.objective;
  if (job::is_mean_alone(model))
    return fact("Features", "none") + column_facts(outcome, *model.encoding);
  const Index columns =
      model.encoding ? std::ssize(model.encoding->schema.columns) : model.features();
  std::string text = grouped(columns);
  if (objective.degree > 1) append(text, ", with powers up to ", objective.degree);
  if (objective.map || columns != model.features())
    append(text, ", as ", counted(model.coefficients.rows, "term"));
  text += objective.standardize ? ", standardised" : ", not standardised";
  if (!objective.fit_intercept) text += ", no intercept";
  text = fact("Features", text);
  std::vector<std::string> dead;
  for (const Index j : job::unfitted_dead_columns(model))
    dead.push_back(spelled(model.encoding->schema.columns[j].name));
  if (!dead.empty())
    text += fact("Dead",
                 report::listed(dead, 4) +
                     ", under a millionth of their neighbours; rescale any that is to be fitted");
  return text + (model.encoding ? column_facts(outcome, *model.encoding) : "");
}

std::string outlier_facts(const Outcome& outcome) {
  constexpr std::size_t most = 3;
  std::string text;
  for (std::size_t k = 0; k < std::min(outcome.outliers.size(), most); ++k) {
    const job::OutlyingCells& cells = outcome.outliers[k];
    text += fact("Outlying cell",
                 join(cells.place, ": ", cells.value,
                      cells.count > 1 ? join(", and ", grouped(cells.count - 1), " more") : ""));
  }
  if (outcome.unjudged_rows.empty()) return text;
  return text + fact("Never held out", report::listed(outcome.unjudged_rows, most) +
                                           ", which would dictate " + outcome.at_stake());
}

std::string rank_fact(const Outcome& outcome) {
  const Fit& fit = outcome.fit;
  const table::PlainTerms* plain = fit.model.encoding ? fit.model.encoding->plain() : nullptr;
  // Each full set of indicators adds up to 1, as the intercept or the first such set does.
  const Index sets = plain != nullptr ? plain->full_sets() : 0;
  const Index implied =
      std::max<Index>(sets - (outcome.options.objective.fit_intercept ? 0 : 1), 0);
  const Index count =
      fit.model.coefficients.rows -
      (fit.model.map ? 0 : fit.model.degree * std::ssize(job::unfitted_dead_columns(fit.model)));
  return fact("Rank", join(grouped(fit.rank), " of ", grouped(count),
                           fit.rank < count - implied ? ": the data cannot tell some terms apart"
                           : fit.rank < count         ? ", as a category's indicators add up to 1"
                                                      : ""));
}

/// Not if it is judged on folds and none was run, though there are rows enough.
bool was_assessed(const Outcome& outcome) {
  return outcome.held_out_by != Criterion::folds || outcome.folds > 0 || outcome.fit.rows < 2;
}

std::string held_out_facts(const Outcome& outcome, Index target) {
  const double mse = outcome.held_out_mse[target];
  if (!was_assessed(outcome)) return fact("Held-out error", "not measured");
  if (!std::isfinite(mse)) return fact("Held-out error", "cannot be computed from these rows");
  std::string text = fact(
      "Held-out error",
      join("RMSE ", general(std::sqrt(mse)), ", MSE ", general(mse), " ± ",
           general(outcome.held_out_mse_errors[target], 2), " (",
           outcome.held_out_by == Criterion::gcv ? "GCV estimate"
                                                 : name_of(outcome.held_out_by, outcome.folds),
           outcome.held_out_on ? join(" of ", job::OtherError::name_of(*outcome.held_out_on)) : "",
           ")"));
  if (const double r2 = outcome.held_out_r2(target); std::isfinite(r2)) {
    const bool is_centred = outcome.options.objective.fit_intercept;
    text += fact("Held-out R²", report::r_squared(r2) + (is_centred ? "" : " (uncentred)"));
  }
  if (outcome.held_out_scores.size() > 0) {
    text += fact("Held-out score", join(key_of(outcome.options.tuning.score), " ",
                                        general(outcome.held_out_scores[target], 4)));
  }
  return text;
}

std::string assumption(const Outcome& outcome) {
  if (outcome.risk.spare_rows == 0) return "";
  return fact("Which assumes", "a linear signal, and independent noise of one variance");
}

/// Ranked by how far one standard deviation of the term moves the prediction.
std::string largest_coefficients(const Outcome& outcome, Index target, Index most,
                                 std::string_view full_list) {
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
    rows.push_back({spelled(names[term]), general(coefficients(term)),
                    (std::signbit(effect(term)) ? "" : "+") + general(effect(term))});
  }
  if (outcome.options.objective.fit_intercept) {
    rows.push_back({"(intercept)", general(model.intercepts[target])});
  }
  const Index hidden = coefficients.size() - std::ssize(order);
  if (hidden == 0) return aligned(rows);
  return aligned(rows) +
         join("  and ", counted(hidden, "smaller term"), "; ", full_list, " lists all\n");
}

/// One line a target, for when a section each would not fit the screen.
std::string table_of_targets(const Outcome& outcome, std::string_view full_list) {
  const Model& model = outcome.fit.model;
  const auto number = [](double value) { return std::isfinite(value) ? general(value, 4) : "-"; };
  const auto mostly = [&](Index target) {
    if (!outcome.has_risk()) return std::string("-");
    const std::string line = outcome.dominant_error(target);
    return outcome.risk.spare_rows == 0 ? "σ² unknown" : line.substr(0, line.find(' '));
  };
  std::vector<std::vector<std::string>> rows{
      {"Target", "λ", "Degrees of freedom", "Held-out RMSE", "Held-out R²", "Mostly"}};
  for (Index target = 0; target < model.targets(); ++target) {
    rows.push_back({spelled(model.target_names[target]), number(model.lambdas[target]),
                    number(outcome.fit.degrees_of_freedom[target]),
                    number(std::sqrt(outcome.held_out_mse[target])),
                    number(outcome.held_out_r2(target)), mostly(target)});
    if (outcome.held_out_scores.size() > 0)
      rows.back().push_back(number(outcome.held_out_scores[target]));
  }
  if (outcome.held_out_scores.size() > 0)
    rows[0].emplace_back(key_of(outcome.options.tuning.score));
  for (const job::OtherError& other : outcome.also_held_out) {
    rows[0].push_back(join("RMSE on ", other.name()));
    for (Index k = 0; k < model.targets(); ++k)
      rows[k + 1].push_back(number(std::sqrt(other.mse[k])));
  }
  if (!outcome.importance.empty() && !outcome.importance[0].empty()) {
    rows[0].emplace_back("Most important");
    for (Index k = 0; k < model.targets(); ++k)
      rows[k + 1].push_back(spelled(outcome.importance[k][0].column));
  }
  return fact("Penalty", how_chosen(outcome)) +
         fact("Held-out error", was_assessed(outcome)
                                    ? "by " + name_of(outcome.held_out_by, outcome.folds)
                                    : "not measured") +
         '\n' + aligned(rows) + join("\n", full_list, " lists the coefficients.\n");
}

}  // namespace

std::string fact(std::string_view label, std::string_view value) {
  constexpr std::size_t width = 20;
  return join(label, std::string(width - std::min(width - 1, report::columns(label)), ' '), value,
              "\n");
}

std::string name_of(Criterion criterion, Index folds) {
  if (criterion == Criterion::folds) return folds == 1 ? "a hold-out" : counted(folds, "fold");
  if (criterion == Criterion::evidence) return "evidence";
  return criterion == Criterion::gcv ? "GCV" : "leave-one-out";
}

std::string data_facts(const Outcome& outcome) {
  const Fit& fit = outcome.fit;
  const std::string kernel = job::kernel_text(fit.model);
  std::string text = row_facts(outcome) + feature_facts(outcome);
  for (const std::string& leak : outcome.leaks) text += fact("Likely leak", leak);
  text += outlier_facts(outcome);
  if (!kernel.empty()) text += fact("Kernel", kernel);
  if (fit.report.convergence) return text + iteration_facts(outcome);
  if (fit.report.method == "sgd") return text + fact("Solver", "averaged SGD, one pass");
  // A penalised formula's terms overlap by design.
  const bool has_rank = kernel.empty() && fit.rank != Fit::unknown_rank &&
                        !job::is_mean_alone(fit.model) &&
                        (formula_of(fit.model).empty() || fit.model.alphas[0] == 0);
  return has_rank ? text + rank_fact(outcome) : text;
}

std::string penalty_fact(const Outcome& outcome, Index target) {
  const Model& model = outcome.fit.model;
  if (has_own_penalties(model)) return fact("Penalty", "one for each term, chosen by evidence");
  if (const auto& groups = outcome.groups) {
    std::string text = fact("Penalty", "one for each group, chosen by evidence");
    const Index k = groups->alphas.cols() > 1 ? target : 0;
    for (Index g = 0; g < groups->alphas.rows(); ++g) {
      const double lambda = groups->alphas(g, k) / outcome.fit.total_weight;
      text +=
          fact("Group", join(spelled(groups->groups.names[g]), ": ",
                             std::isinf(lambda) ? "shrunk to nothing"
                                                : join("λ = ", general(lambda, 4), ", ",
                                                       fixed(groups->degrees_of_freedom(g, k), 2),
                                                       " degrees of freedom")));
    }
    return text;
  }
  return fact("Penalty", join("λ = ", general(model.lambdas[target], 4), " (alpha = ",
                              general(model.alphas[target], 4), "), ", how_chosen(outcome)));
}

std::string summary_of(const Outcome& outcome) {
  const char* full_list = outcome.account.names_flags ? "--json" : "coefficients";
  const Model& model = outcome.fit.model;
  std::string text = data_facts(outcome);
  if (model.targets() > 2) return text + table_of_targets(outcome, full_list);
  for (Index target = 0; target < model.targets(); ++target) {
    text += '\n' + fact("Target", spelled(model.target_names[target]));
    text += formula_facts(model) + penalty_fact(outcome, target);
    if (model.l1_ratio || outcome.options.positive) {
      const Eigen::ArrayXXd theta = model.coefficients.middle_cols(target, 1).to_eigen();
      text += fact("Terms not 0", join((theta != 0).count(), " of ", theta.size()));
    } else if (const double freedom = outcome.fit.degrees_of_freedom[target]; freedom >= 0) {
      text += fact("Degrees of freedom", fixed(freedom, 2));
    }
    text +=
        held_out_facts(outcome, target) + search_facts(outcome) + outlook_facts(outcome, target);
    if (outcome.has_risk()) {
      text += fact("Source of error", outcome.dominant_error(target)) + assumption(outcome);
    }
    if (const VarianceShares& shares = outcome.shares;
        shares.noise.size() > 0 && shares.standard_errors[target] < 0.25) {
      text += fact("Explained by terms",
                   join(fixed(100 * shares.explained[target], 0), "% ± ",
                        fixed(100 * shares.standard_errors[target], 0),
                        "% of the variance, if their coefficients are random; σ² = ",
                        general(shares.noise[target], 4)));
    }
    text += outcome.importance.empty() ? ranking_of(model, 15) : importance_table(outcome, target);
    if (!job::kernel_text(model).empty() || !has_readable_coefficients(model)) continue;
    text += '\n' + largest_coefficients(outcome, target, model.targets() == 1 ? 12 : 5, full_list);
  }
  return text;
}

}  // namespace ridgeback::present
