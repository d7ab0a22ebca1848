#include "job/table_job.hpp"

#include <map>
#include <numeric>
#include <ranges>

#include "job/leaks.hpp"
#include "job/names.hpp"
#include "job/outlying_cells.hpp"
#include "report/text.hpp"
#include "system/input.hpp"
#include "system/planner.hpp"
#include "terms/formula/response.hpp"
#include "terms/maps/mapped_rows.hpp"
#include "validation/outlying_rows.hpp"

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
    : options(given), has_memory_limit(columns.memory > 0), cells_(columns.cells) {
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
  if (!targets_.empty()) return;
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
  weights_ = table->weights();
  weigh();
}

void TableJob::weigh() {
  if (copies.count > 0) merged_weights_ = Array::copy_of(copies.merged_weights(weights_));
  data.weights = copies.count > 0 ? merged_weights_ : weights_;
}

void TableJob::merge_copies(bool by_label) {
  if (!table->is_in_memory() || table->feature_cells().cols == 0) return;
  Data cells{Design(table->cells())};
  cells.y.rows = table->rows();
  cells.y.cols = std::ssize(table->targets());
  copies = find_copies(features_apart_ ? data : cells, options.execution);
  if (by_label && copies.count > 0) {
    const Eigen::VectorXd labels = table->labels(0).to_eigen();
    std::map<std::pair<Index, double>, Index> firsts;
    copies.count = 0;
    for (Index row = 0; Index& original : copies.originals) {
      original = firsts.try_emplace({original, labels[row]}, row).first->second;
      copies.count += Index{original != row++};
    }
  }
  if (!targets_.empty()) weigh();
}

Folds TableJob::folds_of_distinct(
    const std::function<Folds(const std::vector<Index>& rows)>& make) const {
  std::vector<Index> rows(table->rows());
  std::iota(rows.begin(), rows.end(), 0);
  if (copies.count == 0) return make(rows);
  std::erase_if(rows, [&](Index row) { return copies.originals[row] != row; });
  Folds folds = make(rows);
  for (Split& split : folds.splits) {
    for (std::vector<Index>* part : {&split.train, &split.test}) {
      for (Index& row : *part) row = rows[row];
    }
  }
  return folds;
}

Data TableJob::part(std::vector<Index> rows) const {
  Data some{Design(data::array_rows(data)->subset(std::move(rows)))};
  some.y.rows = some.x.rows;
  some.y.cols = data.y.cols;
  return some;
}

void TableJob::replace_targets(const CodedClasses& coded) {
  data.y = targets_ = Array::copy_of(coded.targets);
  weights_ = coded.weights.size() > 0 ? Array::copy_of(coded.weights) : Array();
  weigh();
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

const Path& TableJob::path_of_all_rows() {
  if (copies.count == 0) return path.value();
  if (!unmerged_path_)
    unmerged_path_.emplace(Data{data.x, data.y, weights_}, path.value().objective(),
                           options.execution);
  return *unmerged_path_;
}

void TableJob::name(Model& model) const {
  model.encoding = features_apart_ ? nullptr : encoding;
  model.feature_names = features_apart_ ? names_apart_ : encoding->terms->names();
}

void TableJob::complete(Outcome& outcome) const {
  Model& model = outcome.fit.model;
  name(model);
  outcome.copies = copies.count;
  for (Forecast& one : outcome.more_rows | std::views::join)
    one.rows *= 1 + double(copies.count) / double(outcome.fit.rows);
  outcome.fit.rows += copies.count;
  outcome.account = table->account();
  outcome.rows_read = table->rows() + outcome.account.dropped();
  name_outliers(*table, cells_, outcome);
  if (outcome.classification) {
    name(outcome.classification->classifier.model);
    model = named_scores(outcome.classification->classifier);
    return;
  }
  model.target_names = encoding->targets;
  if (outcome.tested_variances.size() == 0) {
    // Folds that follow time never test the earliest rows.
    std::vector<Outlier> untested = outcome.never_held_out();
    if (outcome.held_out_on == OtherError::On::later_rows) {
      for (const Index row : options.tuning.folds.splits.at(0).train)
        untested.push_back({.row = row});
    }
    if (!untested.empty()) {
      outcome.tested_variances =
          engine::tested_variances(engine::checked_rows(data, {}, options.execution), outcome.fit,
                                   untested, options.objective.fit_intercept);
    }
  }
  if (!features_apart_)
    outcome.leaks = find_leaks(*table, path ? &*path : nullptr, outcome.fit, cells_);
}

}  // namespace ridgeback::job
