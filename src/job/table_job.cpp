#include "job/table_job.hpp"

#include <filesystem>

#include "features/mapped_rows.hpp"
#include "fit/input.hpp"
#include "fit/outlying_rows.hpp"
#include "fit/planner.hpp"
#include "formula/response.hpp"
#include "job/formula_summary.hpp"
#include "job/leaks.hpp"
#include "job/names.hpp"
#include "job/outlying_cells.hpp"
#include "report/text.hpp"
#include "ridgeback/formula.hpp"
#include "ridgeback/held_out.hpp"
#include "solve/route.hpp"
#include "solve/validation.hpp"

namespace ridgeback::job {

using report::counted;
using report::join;

bool has_references(const Options& options, bool has_group) {
  return options.penalty.values == std::vector{0.0} && !has_group;
}

table::Coding plain_coding(const Options& options, bool has_group) {
  using table::Coding;
  const Coding by_reference =
      options.objective.fit_intercept ? Coding::reference : Coding::reference_after_first;
  // Without an intercept, one indicator cannot stand for two levels.
  const Coding symmetric =
      options.objective.fit_intercept ? Coding::symmetric : Coding::every_level;
  return has_references(options, has_group) ? by_reference : symmetric;
}

double bytes_to_factor(const table::Table& table, double terms, int threads) {
  const double order = std::min(terms, double(table.rows()));
  const double sums = std::min(8 * order * order * threads, 256e6);
  const double blocks = order > 256 ? 3 * 8 * 960 * order * threads : 0;
  // Wide data is read by columns, so all of it has to be there, and cells get half of the room.
  const bool has_to_load = terms >= double(table.rows()) && !table.is_in_memory();
  return std::max(engine::spectrum_copies * 8 * order * order + sums + blocks,
                  has_to_load ? 2 * table.cell_bytes() : 0);
}

double bytes_for_rows(const table::Table& table, Index targets) {
  constexpr double numbers = 8;
  return 8 * numbers * double(table.rows() * targets);
}

TableJob::TableJob(std::unique_ptr<table::Source> source, const TableOptions& columns,
                   table::Needs needs, const Options& given)
    : options(given), cells_(columns.cells) {
  needs.keeps_constants |= !options.objective.fit_intercept;
  table = std::make_shared<table::Table>(std::move(source), columns, needs, options.execution);
  options.execution.threads = table->threads();
  if (!table->schema().columns.empty() || needs.has_features_apart) return;
  std::vector<std::string> reasons;
  for (const auto& [name, reason] : table->account().left_out)
    reasons.push_back(join(report::quote(name), " (", text_of(reason), ")"));
  throw InvalidInput(table->source().name(), " has no column left to predict from in its ",
                     counted(table->rows(), "row"), ", without ", report::listed(reasons),
                     "\nhint: add a column that varies, or name one with ",
                     table::option(cells_, "features"));
}

void TableJob::encode(std::shared_ptr<const table::Terms> terms) {
  table::Encoding made{.schema = table->schema(), .terms = terms};
  for (const table::Column& target : table->targets()) made.targets.push_back(target.name);
  encoding = std::make_shared<table::Encoding>(std::move(made));
  const bool is_as_read =
      encoding->plain() != nullptr &&
      std::ranges::none_of(table->schema().columns, &table::Column::missing) &&
      std::ranges::none_of(table->schema().columns, &table::Column::is_category);
  if (is_as_read && table->is_in_memory() && !table->is_single()) {
    data.x = table->feature_cells();
  } else {
    data.x = Design(is_as_read ? table->cells()
                               : encoded_rows(with_transformed_targets(table->cells(), transform),
                                              std::move(terms), table->spare_bytes()));
  }
  data.y.rows = table->rows();
  data.y.cols = std::ssize(table->targets());
  if (table->is_in_memory()) hold_targets();
}

void TableJob::encode_plainly() {
  encode(std::make_shared<table::PlainTerms>(table->schema(),
                                             plain_coding(options, group.has_value())));
}

void TableJob::take_features(const Design& x, std::shared_ptr<const void> owner,
                             std::vector<std::string> names) {
  table::Encoding made;
  for (const table::Column& target : table->targets()) made.targets.push_back(target.name);
  encoding = std::make_shared<table::Encoding>(std::move(made));
  data.x = x;
  features_apart_ = std::move(owner);
  names_apart_ = std::move(names);
  hold_targets();
}

void TableJob::hold_targets() {
  if (!targets_.empty()) return;
  targets_ = table->target_cells();
  if (transform != formula::Transform::none)
    targets_ = Array::copy_of(apply(transform, targets_.to_eigen()));
  data.y = targets_;
  data.weights = weights_ = table->weights();
}

double TableJob::terms() const {
  return double(
      features::count_terms(data.x.cols, options.objective.degree, options.objective.map));
}

void TableJob::require_room_to_factor() const {
  table->require_memory(
      [&](int threads) { return bytes_to_factor(*table, terms(), threads); },
      join("factoring ", counted(data.x.rows, "row"), " of ", counted(data.x.cols, "feature")),
      "leave out columns");
}

void TableJob::require_room_for_rows(Index targets, const std::string& what) const {
  table->require_memory(bytes_for_rows(*table, targets),
                        join(what, " on ", counted(table->rows(), "row")));
}

void TableJob::make_path() {
  require_room_to_factor();
  path.emplace(data, options.objective, options.execution);
}

bool TableJob::prefers_gradients() const {
  const Tuning& tuning = options.tuning;
  const bool is_sparse =
      data.x.sparse() || (data.x.source() && data.x.source()->shape().sparse_entries);
  if (!is_sparse || tuning.criterion != Criterion::leave_one_out ||
      tuning.score != Score::squared_error || options.objective.penalty_factors.size() > 0 ||
      options.execution.device != Device::cpu)
    return false;
  constexpr double few_seconds = 1e11;
  const engine::Rows rows = engine::checked_rows(data, options.objective, options.execution);
  return rows.sparse_entries &&
         (bytes_to_factor(*table, terms(), table->threads()) > table->spare_bytes() ||
          engine::tunes_by_gradients(rows, few_seconds));
}

Outcome TableJob::fit_ridge(bool must_factor) {
  if (options.positive || options.solver == Solver::conjugate_gradients) {
    require_room_for_rows(data.y.cols + 1, "a fit that is judged on folds");
    if (!options.positive) return fit_by_gradients(data, options, seed);
    if (!table->is_in_memory()) require_room_to_factor();
    return fit_positive_ridge(data, options, seed);
  }
  if (!must_factor && options.solver == Solver::automatic && prefers_gradients()) {
    Options closely = options;
    closely.solver = Solver::conjugate_gradients;
    closely.iteration.tolerance = engine::promise(Scalar::float64).validation;
    if (Folds& folds = closely.tuning.folds; folds.splits.empty() && data.x.rows >= 2) {
      folds = engine::default_folds(
          engine::checked_rows(data, options.objective, options.execution), seed);
    }
    return fit_by_gradients(data, closely, seed);
  }
  if (!path) make_path();
  return fit_and_assess(*path, options, data.x.rows);
}

Eigen::MatrixXd TableJob::held_out_predictions(const Outcome& outcome) {
  hold_targets();
  Options judged = outcome.options;
  const Eigen::VectorXd& alphas = outcome.fit.model.alphas;
  judged.penalty = Penalties::alpha({alphas.begin(), alphas.end()});
  return engine::without_outliers(judged.tuning.folds.splits.empty()
                                      ? path.value().held_out_per_target(judged.penalty)
                                      : held_out_on_folds(data, judged),
                                  outcome.fit);
}

void TableJob::name(Model& model) const {
  model.encoding = features_apart_ ? nullptr : encoding;
  model.feature_names = features_apart_ ? names_apart_ : encoding->terms->names();
}

void TableJob::complete(Outcome& outcome) const {
  Model& model = outcome.fit.model;
  name(model);
  outcome.account = table->account();
  outcome.rows_read = table->rows() + outcome.account.dropped();
  name_outliers(*table, cells_, outcome);
  if (!model.target_names.empty()) return;  // A classifier's scores.
  model.target_names = encoding->targets;
  if (!outcome.unjudged_rows.empty() && outcome.tested_variances.size() == 0) {
    outcome.tested_variances =
        engine::tested_variances(engine::checked_rows(data, {}, options.execution), outcome.fit,
                                 outcome.never_held_out(), options.objective.fit_intercept);
  }
  if (!features_apart_)
    outcome.leaks = find_leaks(*table, path ? &*path : nullptr, outcome.fit, cells_);
}

Page TableJob::report(const Outcome& outcome) {
  const std::string title = std::filesystem::path(table->source().name()).filename();
  Page page = encoding->record ? formula_page(outcome, title) : Page();
  if (!encoding->record ||
      (path && !has_own_penalties(outcome.fit.model) && !is_mean_alone(outcome.fit.model))) {
    hold_targets();
    const Model& model = outcome.fit.model;
    const Labels labels{title, term_names(model), fitted_target_names(model),
                        [&](Index row) { return table->source_rows({row})[0]; }};

    Page diagnosis = diagnose(path.value(), data, outcome.fit, labels, options.execution);
    diagnosis.sections.insert(diagnosis.sections.begin(), page.sections.begin(),
                              page.sections.end());
    page = std::move(diagnosis);
  }
  for (const std::string& leak : outcome.leaks)
    page.sections[0].findings.push_back(join("Likely leak: ", leak, "."));
  for (const OutlyingCells& cells : outcome.outliers)
    page.sections[0].findings.push_back(
        join("Outlying cell: ", cells.place, " is ", cells.value, "."));
  return page;
}

}  // namespace ridgeback::job
