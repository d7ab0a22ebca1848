// The model of a table's summary: what a fit to the table decides from all its rows, decided here.

#include "job/assess.hpp"
#include "job/names.hpp"
#include "job/table_job.hpp"
#include "job/table_summary.hpp"
#include "report/text.hpp"
#include "summary/checks.hpp"
#include "table/judge/judge.hpp"
#include "table/judge/near_levels.hpp"

namespace ridgeback::job {
namespace {

using Reason = table::Account::Reason;
using State = table::PartColumn::State;

std::optional<Reason> reason_to_leave_out(const table::PartColumn& part, const SummedTable& summary,
                                          bool keeps_constants) {
  const table::Column& column = part.column;
  if (part.state == State::empty) return Reason::empty;
  if (part.state == State::abandoned) return Reason::nearly_unique;
  const Index filled = summary.rows - column.missing;
  const bool is_text = part.state == State::counted || column.is_category();
  const bool is_constant = is_text ? part.levels() == 1 : column.lowest == column.highest;
  if (is_constant && column.missing == 0 && !keeps_constants) return Reason::constant;
  if (part.is_chosen) return {};
  if (is_text && table::is_nearly_unique(part.levels(), filled)) return Reason::nearly_unique;
  if (table::counts_rows(column.name, part.numbers, summary.rows + summary.account.incomplete_rows,
                         summary.account.rows_without_target + summary.account.totals))
    return Reason::row_names;
  return {};
}

/// Throws InvalidInput if a part was summed in a way that the whole shows to be wrong.
void require_summed(const table::PartColumn& part, Missing missing) {
  const std::string name = report::quote(part.column.name);
  if (part.state == State::counted) {
    throw InvalidInput("column ", name, " looked like names in some of the files, and was not ",
                       "summed; over all of them it is a category of about ",
                       report::counted(part.levels(), "level"),
                       "\nhint: summarise each file again with --categorical ", name,
                       " or --ignore ", name);
  }
  if (missing != Missing::fill && part.column.missing > 0) {
    throw InvalidInput("column ", name, " looked empty or like names in some of the files, so ",
                       "--missing passed over ", report::counted(part.column.missing, "gap"),
                       " in it\nhint: summarise those files together with others, or give ",
                       "--ignore ", name, " or --missing fill");
  }
}

/// GCV's estimate of the held-out error is found by tuning on a grid of the model's penalties.
void fit_and_assess(const Summary& sums, const Method& method, Outcome& outcome) {
  Options& options = outcome.options;
  if (options.tuning.criterion == Criterion::leave_one_out)
    options.tuning.criterion = Criterion::gcv;
  outcome.fit = method.l1_ratios.empty() ? sums.fit(options)
                                         : sums.tune_lasso(method.lasso_options(options),
                                                           options.tuning.one_standard_error);
  leave_unassessed(outcome, true);
  outcome.held_out_by = Criterion::gcv;
  if (outcome.fit.rows < 2) return;
  assess(outcome, [&](const Tuning& tuning) {
    Fit assessed = sums.fit(
        {.objective = options.objective, .tuning = tuning, .execution = options.execution});
    if (!outcome.fit.selection) outcome.fit.degrees_of_freedom = assessed.degrees_of_freedom;
    return std::move(assessed.selection.value().curve);
  });
  if (!options.penalty.values.empty()) outcome.fit.selection.reset();
}

}  // namespace

Outcome SummedTable::fit(const Options& options, const Method& method) const {
  Outcome outcome{.options = options, .rows_read = rows + account.dropped(), .account = account};
  Model& model = outcome.fit.model;
  if (columns.empty()) {
    fit_and_assess(sums, method, outcome);
    model.target_names = target_names(model);
    return outcome;
  }
  table::Schema schema{.missing_texts = missing_texts, .readings = readings};
  for (const table::PartColumn& part : columns) {
    if (const auto reason = reason_to_leave_out(part, *this, !options.objective.fit_intercept)) {
      outcome.account.left_out.push_back({part.column.name, *reason});
      continue;
    }
    require_summed(part, missing);
    schema.columns.push_back(part.column);
  }
  if (schema.columns.empty()) {
    throw InvalidInput("the summary has no column left to predict from, as all are constant, ",
                       "empty or names\nhint: merge it with others, or add a column that varies");
  }
  if (const auto note = note_on_near_levels(schema)) outcome.account.notes.push_back(*note);
  const auto terms = std::make_shared<table::PlainTerms>(schema, plain_coding(options));
  engine::Scatter scatter = restated(schema, *terms, engine::first_indices(sums.targets()));
  if (terms->first_unscaled() < scatter.terms()) scatter.first_unscaled = terms->first_unscaled();
  fit_and_assess(Summary(std::move(scatter)), method, outcome);
  model.feature_names = terms->names();
  model.target_names = sums.target_names;
  model.encoding = std::make_shared<table::Encoding>(
      table::Encoding{std::move(schema), terms, sums.target_names});
  return outcome;
}

}  // namespace ridgeback::job
