#include "present/overview.hpp"

#include <cmath>
#include <span>

#include "present/summary.hpp"
#include "report/page.hpp"
#include "report/palette.hpp"
#include "report/text.hpp"
#include "table/encoding.hpp"
#include "table/names.hpp"

namespace ridgeback::present {
namespace {

using Eigen::VectorXd;
using job::OtherError;
using report::join;

constexpr Index most_important = 15;

/// A mean squared error as its root, to three digits.
std::string typical(double mse) {
  const double root = std::sqrt(std::max(mse, 0.0));
  if (!(root >= 1000 && root < 1e15)) return report::number(root);
  const double step = std::pow(10, std::floor(std::log10(root)) - 2);
  return report::grouped(std::llround(std::round(root / step) * step));
}

/// What was held out, and how to tune for it.
std::string account_of(const OtherError& other, const job::Outcome& outcome) {
  const CellOptions options{.names_flags = outcome.account.names_flags};
  const std::string name = report::quote(other.column.name);
  if (other.on == OtherError::On::later_rows) {
    return join("the last quarter by ", name, " is held out; to tune for later rows, give ",
                table::option(options, "time"), " that column");
  }
  return join("rows with one value of ", name,
              " are held out together; to tune for new groups, give ",
              table::option(options, "group"),
              other.names_groups ? " that column" : " a column that names them");
}

std::string what_matters(const std::vector<Importance>& columns, double mse) {
  std::vector<std::string> next;
  const auto is_clear = [](const Importance& one) {
    return one.mse_increase > 1.5 * one.standard_error;
  };
  const auto first = std::ranges::find_if(columns, is_clear);
  if (first == columns.end())
    return "No single column is clearly needed: the others can stand in for each.";
  for (auto one = first + 1; one != columns.end() && next.size() < 3; ++one) {
    if (is_clear(*one) && one->mse_increase > 0.01 * mse)
      next.push_back(
          join(report::printable(one->column, 60), " (", typical(mse + one->mse_increase), ")"));
  }
  return join("What matters most is ", report::printable(first->column, 60),
              ": without it, the model would be off by ", typical(mse + first->mse_increase), ".",
              next.empty() ? ""
                           : join(next.size() > 1 ? " Next come " : " Next comes ",
                                  report::listed(next), "."));
}

std::string what_would_help(const std::vector<Forecast>& forecasts, double mse, bool has_formula) {
  if (forecasts[2].mse < 0.9 * mse) {
    return join("More rows would help: twice as many should bring that error down to about ",
                typical(forecasts[0].mse), ", and ten times as many to about ",
                typical(forecasts[2].mse), ".");
  }
  return join(
      "More rows would hardly help: with ten times as many, it would still be off by about ",
      typical(forecasts[2].mse), ". New columns might",
      has_formula ? "." : ", and so might curves and pairs of the present ones.");
}

Chart importance_chart(const std::vector<Importance>& columns, double mse) {
  const Index count = std::min(std::ssize(columns), most_important);
  std::vector<std::string> names;
  VectorXd rises(count), errors(count);
  for (Index c = 0; c < count; ++c) {
    names.push_back(columns[c].column);
    const double without = std::sqrt(std::max(mse + columns[c].mse_increase, 1e-300));
    rises[c] = without - std::sqrt(mse);
    errors[c] = columns[c].standard_error / without;
  }
  Chart chart = report::bar_chart(names, rises, errors);
  chart.name = "importance";
  chart.title = "Which columns matter";
  chart.caption =
      "How much further off the model would be if that column were dropped and the rest refitted, "
      "with two standard errors. Columns that can stand in for each other all look small.";
  chart.x = {"rise in the usual error"};
  return chart;
}

Chart forecast_chart(const std::vector<Forecast>& forecasts, const job::Outcome& outcome,
                     Index target) {
  const double mse = outcome.held_out_mse[target],
               doubt = 2.5 * outcome.held_out_mse_errors[target] / mse;
  Eigen::Array4d rows, middle, low, high;
  rows[0] = forecasts[0].rows / 2, middle[0] = mse;
  low[0] = mse * std::exp(-doubt), high[0] = mse * std::exp(doubt);
  for (Index k = 1; k < 4; ++k) {
    const Forecast& one = forecasts[k - 1];
    rows[k] = one.rows, middle[k] = one.mse, low[k] = one.low, high[k] = one.high;
  }
  using namespace report::palette;
  Chart chart{.name = "more-rows",
              .title = "What more rows would bring",
              .caption =
                  "The usual error with 2, 4 and 10 times the rows, if they are of the same kind. "
                  "The band includes the doubt in today's figure.",
              .x = {"rows (log scale)", Axis::Kind::log},
              .y = {"usual error"},
              .series = {{"", Mark::band, blue, rows, (high.sqrt() + low.sqrt()) / 2,
                          (high.sqrt() - low.sqrt()) / 2},
                         {"forecast", Mark::line, blue, rows, middle.sqrt()},
                         {"today", Mark::points, ink, rows.head(1), middle.head(1).sqrt()}}};
  if (forecasts.size() > 3) chart.horizontals = {{"endless rows", std::sqrt(forecasts[3].mse)}};
  return chart;
}

}  // namespace

std::string outlook_facts(const job::Outcome& outcome, Index target) {
  std::string text;
  for (const OtherError& other : outcome.also_held_out) {
    text +=
        fact(join("On ", other.name()),
             join(outcome.classification ? report::fixed(100 * other.accuracy, 2) + "%"
                                         : "RMSE " + report::general(std::sqrt(other.mse[target])),
                  ", if ", account_of(other, outcome)));
  }
  // The summary of several targets has to fit a screen too.
  if (outcome.more_rows.size() != 1) return text;
  const std::vector<Forecast>& all = outcome.more_rows[target];
  if (all.back().mse > 0.98 * outcome.held_out_mse[target])
    return text + fact("With more rows", "the error would fall by less than 1%");
  return text + fact("With more rows",
                     join("RMSE about ", typical(all[0].mse), " with twice as many, ",
                          typical(all[2].mse), " with ten times",
                          all.size() > 3 ? join(", ", typical(all[3].mse), " in the limit") : ""));
}

std::string importance_table(const job::Outcome& outcome, Index target) {
  if (outcome.importance.empty()) return "";
  const std::vector<Importance>& all = outcome.importance[target];
  std::vector<std::vector<std::string>> rows{
      {"Column", "RMSE without it", "Rise in MSE", "Standard error"}};
  for (const auto& [column, rise, error] :
       std::span(all).first(std::min(std::ssize(all), most_important))) {
    rows.push_back({report::spelled(column),
                    report::general(std::sqrt(std::max(outcome.held_out_mse[target] + rise, 0.0))),
                    report::general(rise, 4), report::general(error, 2)});
  }
  const Index hidden = std::ssize(all) - most_important;
  return '\n' + report::aligned(rows) +
         (hidden > 0 ? join("  and ", report::counted(hidden, "lesser column"), "\n") : "");
}

Section overview_of(const job::Outcome& outcome, Index target) {
  const Model& model = outcome.fit.model;
  const std::string name = report::printable(model.target_names[target], 100);
  const double mse = outcome.held_out_mse[target];
  Section section{.title = "Predicting " + name};
  std::vector<std::string>& findings = section.findings;
  const Index columns = outcome.importance.empty() ? std::ssize(column_names(model))
                                                   : std::ssize(outcome.importance[target]);
  findings.push_back(join("The model predicts ", name, " from ", report::counted(columns, "column"),
                          ", and was fitted to ", report::counted(outcome.fit.rows, "row"), "."));
  if (outcome.copies > 0)
    findings.push_back(join("Copies of other rows make up ", report::grouped(outcome.copies),
                            " of those, and were not counted as new."));
  if (!(mse > 0 && std::isfinite(mse))) return section;
  findings.push_back(join(
      "On ",
      outcome.held_out_on ? OtherError::name_of(*outcome.held_out_on) : "rows that it has not seen",
      ", it is usually off by about ", typical(mse), " (the root of the mean squared error)."));
  const double r2 = outcome.held_out_r2(target), gain = 1 - std::sqrt(1 - r2);
  if (r2 < 1) {
    report::append(findings.back(), " Always guessing ",
                   outcome.options.objective.fit_intercept ? "the mean" : "0", " would be off by ",
                   typical(mse / (1 - r2)), ", so the model ",
                   gain > 0.005 ? join("removes ", report::percent(gain), " of that error.")
                                : "does no better.");
  }
  for (const OtherError& other : outcome.also_held_out) {
    findings.push_back(join("On ", other.name(), " it is off by about ", typical(other.mse[target]),
                            other.mse[target] < other.mse_of_mean[target]
                                ? ", against the "
                                : ", which is worse than the ",
                            typical(other.mse_of_mean[target]),
                            " of guessing the mean. That is if ", account_of(other, outcome), "."));
  }
  if (!outcome.also_held_out.empty())
    findings.emplace_back("The rest of this page is about the first of these errors.");
  if (!outcome.importance.empty() && outcome.importance[target].size() > 1) {
    if (gain > 0.005) findings.push_back(what_matters(outcome.importance[target], mse));
    section.charts.push_back(importance_chart(outcome.importance[target], mse));
  }
  if (!outcome.more_rows.empty()) {
    const bool has_curves =
        (model.encoding && model.encoding->record) || model.map || model.degree > 1;
    const bool is_held_back = !outcome.options.penalty.values.empty() && outcome.has_risk() &&
                              outcome.risk.bias(target) > 0.2 * mse;
    findings.push_back(is_held_back
                           ? "A smaller penalty would help: the given one holds the model back."
                           : what_would_help(outcome.more_rows[target], mse, has_curves));
    section.charts.push_back(forecast_chart(outcome.more_rows[target], outcome, target));
  }
  for (Chart& chart : section.charts) {
    if (target > 0) report::append(chart.name, "-", target + 1);
  }
  return section;
}

}  // namespace ridgeback::present
