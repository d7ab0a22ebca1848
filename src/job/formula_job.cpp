#include "job/formula_job.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "discover/catalogue.hpp"
#include "job/solve.hpp"
#include "report/page.hpp"
#include "report/text.hpp"
#include "table/judge/dead_columns.hpp"
#include "terms/formula/effects.hpp"
#include "validation/outlying_rows.hpp"

namespace ridgeback::job {
namespace {

using Eigen::VectorXd;
using formula::Expression;
using formula::Transform;
using report::join;

/// With more terms, tuning a penalty for each would take minutes.
constexpr Index most_terms_to_tune = 3000;
/// Up to here a found formula is tuned just as it would be if it were given.
constexpr Index most_terms_to_retune = 150;
constexpr Index fewest_rows = 5, rows_for_effects = 5000;

double bytes_to_tune(Index terms) { return 6 * 8 * double(terms) * double(terms); }

formula::SearchLimits limits_for(const table::Table& table) {
  return {std::ssize(table.schema().columns), table.spare_bytes(), table.threads()};
}

/// Whether the job asks for something that a penalty for each term does not have.
bool sets_penalty(const TableJob& job) {
  const Options& options = job.options;
  const Tuning& tuning = options.tuning;
  if (job.method.iterates(options) || job.method.max_norm) return true;
  if (options.objective.penalty_factors.size() > 0 || job.method.has_one_penalty) return true;
  return !options.penalty.values.empty() || !tuning.grid.values.empty() ||
         tuning.criterion == Criterion::gcv || tuning.one_standard_error ||
         tuning.score != Score::squared_error || options.execution.device != Device::cpu;
}

/// Only the table can say whether a word such as pi is a constant or a column. If the text has one
/// and parses in neither way, the result is empty and the fault is left until the table is open.
formula::Formula parse_without_table(const std::string& text) {
  for (const bool are_columns : {false, true}) {
    bool has_constant = false;
    try {
      return formula::parse(text, {}, [&](const std::string& word) {
        has_constant |= formula::constant_named(word).has_value();
        return are_columns ? std::optional(word) : std::nullopt;
      });
    } catch (const InvalidInput&) {
      if (!has_constant) throw;
    }
  }
  return {};
}

/// Throws InvalidInput if the fit has carried training rows past the transform's pole.
void require_predictions(const formula::Formula& formula, const VectorXd& sums) {
  const Transform& transform = formula.transform;
  if (formula.guard() > 0 || !transform.has_pole()) return;
  const Index lost = std::ranges::count_if(
      sums, [&](double sum) { return !std::isfinite(transform.invert(sum)); });
  if (lost == 0) return;
  formula.fail(formula.target.place,
               join("in ", report::counted(lost, "row"), ", the fit gives ",
                    text_of(transform.of(formula.target.name)),
                    " a value that no target has, so it cannot be undone"),
               "try a logarithm, cap the predictions with + guard(), or compute the left side as a "
               "column of the table and predict that");
}

}  // namespace

FormulaJob::FormulaJob(FormulaOptions options, const CellOptions& cells)
    : options_(std::move(options)), cells_(cells) {
  if (!options_.text.empty()) formula_ = parse_without_table(options_.text);
}

table::Column FormulaJob::searched_target(const table::Table& table) const {
  table::Column target = table.targets()[0];
  if (has_classes_) {
    target.lowest = -1;
    target.deviation = 1;
  }
  return target;
}

formula::Verdict FormulaJob::search(const TableJob& job, const Folds& folds) const {
  const table::Table& table = *job.table;
  return search_and_judge(table.schema(), searched_target(table), sample_,
                          folds_of(sample_, folds, options_.seed), limits_for(table),
                          job.options.execution);
}

std::optional<double> FormulaJob::error_of_search(const TableJob& job, const Split& split) const {
  const table::Table& table = *job.table;
  if (!verdict_ || verdict_->winner != formula::Verdict::Winner::search ||
      sample_.rows() + job.copies.count < table.rows())
    return {};
  const auto [train, test] = folds_of(sample_, {{split}}, options_.seed).splits.at(0);
  const formula::Sample tested = sample_.subset(test);
  const formula::Discovery found =
      discover(table.schema(), searched_target(table), sample_.subset(train), tested.cells,
               limits_for(table).width, job.options.execution);
  return tested.mean((found.predictions - tested.targets).cwiseAbs2());
}

formula::HeldOutRows FormulaJob::retune_in_folds(const TableJob& job, const Options& options,
                                                 const Folds& folds) const {
  const double workers = std::min<double>(
      job.table->spare_bytes() / bytes_to_tune(std::ssize(terms_->names())), job.table->threads());
  return hold_out(terms_, job.transform, formula_.guard(), sample_,
                  folds_of(sample_, folds, options_.seed), options, static_cast<int>(workers));
}

formula::HeldOutRows FormulaJob::held_out_singly(const TableJob& job,
                                                 const Outcome& outcome) const {
  return verdict_ ? search(job, {}).held_out : retune_in_folds(job, outcome.options, {});
}

void FormulaJob::encode(TableJob& job, bool has_classes) {
  if (!options_.is_wanted()) return job.encode_plainly();
  const table::Table& table = *job.table;
  const table::Schema& schema = table.schema();
  const Options& options = job.options;
  const std::string automatic = table::option(cells_, "auto");
  has_classes_ = has_classes;
  const bool has_several_scores = has_classes && job.data.y.cols > 1;
  if (options_.is_automatic && has_several_scores) {
    throw InvalidInput(
        automatic, " searches for one score, which serves two classes, and there are ",
        job.data.y.cols, "\nhint: give the terms to ", table::option(cells_, "formula"));
  }
  if (options_.is_automatic && (sets_penalty(job) || !options.objective.fit_intercept ||
                                !options.objective.standardize || table.targets().size() > 1)) {
    throw InvalidInput(
        automatic, " takes one target, fits an intercept, and chooses the penalties and scales ",
        "itself, on the processor\nhint: drop the options that set those, or give them with the ",
        "formula that it finds");
  }
  sample_ = formula::draw_sample(*table.cells(), limits_for(table).rows, options_.seed,
                                 options.execution);
  if (has_classes) {
    sample_.targets = job.data.y.to_eigen()(sample_.origins, 0);
    if (!job.data.weights.empty())
      sample_.weights = job.data.weights.to_eigen()(sample_.origins, 0);
  } else if (job.copies.count > 0) {
    sample_.weights = job.copies.merged_weights(table.weights())(sample_.origins);
  }
  if (job.copies.count > 0) {
    std::vector<Index> distinct;
    for (Index i = 0; i < sample_.rows(); ++i) {
      if (sample_.weights[i] > 0) distinct.push_back(i);
    }
    sample_ = sample_.subset(distinct);
  }
  if (options_.is_automatic) {
    if (sample_.rows() < fewest_rows) {
      throw InvalidInput(automatic, " needs ", fewest_rows, " rows or more, and ",
                         table.source().name(), " has ", sample_.rows(), "\nhint: drop it");
    }
    // Nor may the rivals that the search is measured against fit a dead column.
    for (const Index j : table::dead_columns(table.schema()))
      sample_.cells.col(j).setConstant(table.schema().columns[j].mean);
    verdict_ = search(job, options.tuning.folds);
    options_.text = verdict_->discovery.formula;
    // Folds of whole groups cannot show what the group's own column adds.
    if (job.group && verdict_->winner == formula::Verdict::Winner::mean) {
      options_.text = join(text_of(Expression{table.targets()[0].name}), " ~ ",
                           text_of(Expression{schema.columns[*job.group].name}));
    }
  }
  settle(table, options.execution);
  formula_.has_intercept &= options.objective.fit_intercept;
  if (formula_.terms.empty() && !formula_.has_intercept)
    formula_.fail(formula_.text.size(), "nothing is left to fit",
                  "add a term, or keep the intercept");
  if (has_classes && formula_.transform != Transform::none)
    formula_.fail(formula_.target.place, "classes have no transform", "name the column alone");

  const bool is_plain = verdict_ && verdict_->winner == formula::Verdict::Winner::plain_ridge;
  const bool reads_all = !verdict_ && sample_.rows() + job.copies.count < table.rows();
  maker_ = std::make_unique<formula::MarginMaker>(
      schema, sample_,
      formula::MarginMaker::Settings{formula_.guard(), reads_all ? table.cells() : nullptr,
                                     options.execution});
  formula::Coding coding{.by_reference = has_references(options, job.group.has_value())};
  if (verdict_ && !is_plain) coding.most_levels = formula::most_searched_levels;
  terms_ = std::make_shared<formula::FormulaTerms>(lay_out(formula_, *maker_, coding));
  job.transform = formula_.transform;
  job.encode(terms_);
}

bool FormulaJob::tunes_each_term(const TableJob& job) const {
  std::set<std::string> penalties;
  for (const formula::Part& part : terms_->parts()) penalties.insert(part.penalty);
  if (penalties.size() == 1) return false;
  if (verdict_) return verdict_->winner != formula::Verdict::Winner::plain_ridge;
  const Index width = std::ssize(terms_->names());
  return job.data.y.cols == 1 && !sets_penalty(job) && sample_.rows() >= fewest_rows &&
         width <= most_terms_to_tune && bytes_to_tune(width) < job.table->spare_bytes();
}

Outcome FormulaJob::fit_each_term(TableJob& job, std::optional<formula::TermFit>& posterior) {
  Options& options = job.options;
  const Index width = std::ssize(terms_->names());
  const formula::TermProblem problem(*terms_, job.data, options.objective, options.execution);
  if (verdict_ && width > most_terms_to_retune) {
    // The search has left them near their best, and a fresh start would take longer than it did.
    posterior = problem.tune(
        {.tolerance = 0.03, .most_steps = width > 400 ? 4 : 12, .execution = options.execution},
        verdict_->discovery.alphas);
  } else {
    posterior = problem.tune(
        {.tolerance = 1e-3, .most_steps = width > 1000 ? 30 : 100, .execution = options.execution});
  }
  problem.allow_for_choice(*posterior, options.execution);
  if (!verdict_) held_out_ = retune_in_folds(job, options, options.tuning.folds);
  Outcome outcome{.options = options, .fit = problem.checked(*posterior)};
  // As one penalty with a factor for each term, the rest of the engine can repeat this fit.
  options.objective.standardize = false;
  options.objective.penalty_factors = posterior->alphas;
  options.penalty = Penalties::alpha({1});
  return outcome;
}

formula::HeldOutRows FormulaJob::left_out_predictions(TableJob& job, const Outcome& outcome,
                                                      const formula::Response& response) const {
  const Penalties penalty = Penalties::alpha({outcome.fit.model.alphas[0]});
  const std::vector<Index>& rows = sample_.origins;
  const Folds& folds = outcome.options.tuning.folds;
  VectorXd predictions =
      response(folds.splits.empty() && job.path
                   ? VectorXd(job.path->held_out_rows(penalty, rows).predictions)
                   : VectorXd(job::held_out_predictions(job, outcome, folds).col(0)(rows)));
  formula::HeldOutRows held_out{std::move(predictions), outcome.folds};
  for (Outlier outlier : outcome.never_held_out()) {
    const auto found = std::ranges::find(rows, outlier.row);
    outlier.row = found - rows.begin();
    if (found != rows.end()) held_out.pass_over({outlier});
  }
  return held_out;
}

Outcome FormulaJob::fit(TableJob& job, const std::function<Outcome()>& solve) {
  if (!options_.is_wanted()) return solve();
  std::optional<formula::TermFit> posterior;
  has_own_penalties_ = tunes_each_term(job);
  Outcome outcome = has_own_penalties_ ? fit_each_term(job, posterior) : solve();
  const Model& model = outcome.fit.model;
  formula::Record record{.text = formula::on_one_line(formula_.text),
                         .was_found = verdict_.has_value(),
                         .has_own_penalties = has_own_penalties_};
  // The scores of several classes have no one ranking of the terms.
  if (model.targets() == 1) describe(job, std::move(posterior), outcome, record);
  table::Encoding encoding = *job.encoding;
  encoding.record = std::make_shared<formula::Record>(std::move(record));
  job.encoding = std::make_shared<table::Encoding>(std::move(encoding));
  return outcome;
}

void FormulaJob::describe(TableJob& job, std::optional<formula::TermFit> posterior,
                          Outcome& outcome, formula::Record& record) {
  const Model& model = outcome.fit.model;
  const VectorXd coefficients = model.coefficients.to_eigen();
  const Index width = coefficients.size();
  if (!posterior && job.path && job.options.objective.penalty_factors.size() == 0 &&
      width <= most_terms_to_tune && 2 * bytes_to_tune(width) < job.table->spare_bytes()) {
    const Options& options = job.options;
    const formula::TermProblem problem(*terms_, job.data, options.objective, options.execution);
    posterior = problem.at(model.alphas[0]);
    if (penalty_choice(outcome).was_chosen) problem.allow_for_choice(*posterior, options.execution);
  }

  const bool is_transformed = job.transform != Transform::none;
  VectorXd sums;
  if (is_transformed)
    sums = model.intercepts[0] + sum_terms(*terms_, coefficients, sample_.cells).array();
  require_predictions(formula_, sums);
  if (!has_classes_) {
    record.response = formula::Response::learn(job.transform, sample_, sums, formula_.guard());
    if (const table::Column& target = job.table->targets()[0]; formula_.guard() > 0)
      record.response.hold_near(target.lowest, target.highest, formula_.guard());
  }
  add_effects(record, *terms_, coefficients, posterior ? &*posterior : nullptr, job.table->schema(),
              sample_.subset(report::spread(sample_.rows(), rows_for_effects)));

  if (verdict_) {
    held_out_ = verdict_->held_out;
    outcome.plain_mse = verdict_->plain_error;
  } else if (is_transformed && !has_own_penalties_ && sample_.rows() > 1) {
    held_out_ = left_out_predictions(job, outcome, record.response);
    outcome.risk = outcome.risk_curve = {};
  }
  if (held_out_.predictions.size() > 0) {
    const Options& given = outcome.options;
    if (!verdict_ && given.penalty.values.empty() && given.tuning.grid.values.empty())
      held_out_.pass_over(held_out_.wild_among(outlying_rows(*terms_, sample_), sample_));
    outcome.wild_rows = held_out_.wild_rows;
    for (Outlier& wild : outcome.wild_rows) wild.row = sample_.origins[wild.row];
    const auto [mean, standard_error, of_constant] = held_out_.errors(sample_);
    outcome.held_out_mse.setConstant(1, mean);
    outcome.held_out_mse_errors.setConstant(1, standard_error);
    std::vector<Index> shown = report::spread(sample_.rows(), 2000);
    std::erase_if(shown, [&](Index i) { return std::isnan(held_out_.predictions[i]); });
    outcome.some_held_out.resize(std::ssize(shown), 2);
    outcome.some_held_out << held_out_.predictions(shown), sample_.targets(shown);
    outcome.tested_variances.setConstant(1, of_constant);
    outcome.folds = held_out_.folds;
    outcome.held_out_by = outcome.folds > 0 ? Criterion::folds : Criterion::leave_one_out;
    if (sample_.rows() < outcome.fit.rows) outcome.sampled_rows = sample_.rows();
  }
}

Eigen::MatrixXd FormulaJob::held_out_predictions(TableJob& job, const Outcome& outcome,
                                                 bool singly) const {
  if (held_out_.predictions.size() == 0)
    return job::held_out_predictions(job, outcome, singly ? Folds() : outcome.options.tuning.folds);
  VectorXd all = VectorXd::Constant(job.table->rows(), table::missing_cell);
  all(sample_.origins) = singly ? held_out_singly(job, outcome).predictions : held_out_.predictions;
  return job.copies.spread(all);
}

}  // namespace ridgeback::job
