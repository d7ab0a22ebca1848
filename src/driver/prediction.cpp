#include "driver/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "driver/design.hpp"
#include "driver/outputs.hpp"
#include "driver/plan.hpp"
#include "driver/wording.hpp"
#include "job/model_input.hpp"
#include "job/names.hpp"
#include "present/classes.hpp"
#include "present/csv_output.hpp"
#include "present/npy_output.hpp"
#include "ridgeback/inference.hpp"
#include "table/batches.hpp"
#include "table/cells/meaning.hpp"
#include "terms/formula/explanation.hpp"

namespace ridgeback {
namespace driver {
namespace {

using FiguresOf = std::function<Figures(const job::ModelInput::Rows&, const Execution&)>;

/// What the query asks for a batch of rows. It borrows the model.
FiguresOf figures_for(const TableModel& saved, const Query& query) {
  const Model& model = saved.model;
  if (query.probabilities && !saved.classifier) {
    throw InvalidInput(saved.name, " holds a regression, which has no probabilities\nhint: ",
                       "fit with --classify");
  }
  if (query.explain) {
    if (saved.classifier)
      throw InvalidInput(
          "only a regression's predictions are explained by its terms\nhint: ask for "
          "--probabilities");
    return [explanation = formula::Explanation(model)](const auto& rows, const auto&) {
      return Figures{explanation.names(), explanation.of(rows.cells)};
    };
  }
  const std::vector<std::string> names = job::target_names(model);
  if (query.interval.empty()) {
    return [&saved, names, chances = query.probabilities](const auto& rows, const auto& execution) {
      const Array values = saved.model.predict(rows.x, execution);
      return saved.classifier ? present::class_figures(*saved.classifier, values, chances)
                              : Figures{names, values.to_eigen()};
    };
  }
  if (saved.classifier)
    throw InvalidInput("a class has no interval\nhint: ask for --probabilities");
  if (saved.uncertainties.empty())
    throw InvalidInput(saved.name, " lacks what intervals need\nhint: fit it with --intervals");
  IntervalOptions wanted{.of_mean = query.mean};
  if (query.level) wanted.level = *query.level;
  if (query.interval == "bayesian") wanted.kind = IntervalKind::bayesian;
  if (query.interval == "jackknife") wanted.kind = IntervalKind::jackknife;
  return [&saved, names, wanted](const auto& rows, const auto& execution) {
    IntervalOptions options = wanted;
    options.weights = rows.extras;
    const Intervals found =
        predict_intervals(saved.model, saved.uncertainties, rows.x, options, execution);
    return present::by_target(
        names, {{"", found.predictions}, {"_lower", found.lower}, {"_upper", found.upper}});
  };
}

/// The kept columns come first. A figure that has the name of one is told apart from it.
std::vector<std::string> header_of(std::vector<std::string> kept, const Figures& figures) {
  for (std::string name : figures.names) {
    while (std::ranges::count(kept, name) > 0) name += "_predicted";
    kept.push_back(std::move(name));
  }
  return kept;
}

std::string lines_of(const table::Batch& batch, const std::vector<Index>& kept,
                     const Figures& figures) {
  std::string text;
  for (Index row = 0; row < batch.rows(); ++row) {
    for (const Index position : kept) {
      const double cell = batch.row(row)[position];
      if (table::is_text(cell)) text += present::csv_cell(batch.text(cell));
      if (table::is_date(cell) || !std::isnan(cell)) text += table::level_of(cell);
      text += ',';
    }
    present::append_row(figures, row, text);
  }
  return text;
}

/// One pass over new rows. It borrows the model.
class NewRows {
 public:
  NewRows(const TableModel& model, Origin& origin, const Query& query, const CellOptions& cells,
          Execution execution)
      : has_weights_(!query.weights.empty()),
        execution_(std::move(execution)),
        workers_(workers_for(query.input, execution_)) {
    ColumnList no_targets;
    source = origin.open(query.input, expectation_for({&model, 1}), no_targets);
    const table::Names names(*source);
    std::vector<job::ModelInput::Extra> weights;
    if (has_weights_)
      weights.push_back({names.select_one(query.weights, "--weights"), {query.weights}});
    input_.emplace(model.model, *source, cells, names.select(query.input.ignore, "--ignore"),
                   weights, request_);
    for (const Index column : names.select(query.keep, "--keep")) {
      kept.push_back(request_.add(column, true));
      kept_names.push_back(source->headings()[column].name);
    }
  }

  /// Batches are taken side by side. What `take` returns for each is then run in the rows' order.
  using Take = std::function<std::function<void()>(const table::Batch&, Figures)>;
  /// Returns the notes. Figures that are `predictions` are reviewed as such.
  std::vector<std::string> walk(const FiguresOf& figures_of, bool are_predictions,
                                const Take& take) {
    std::vector<table::Batch> rooms(workers_);
    table::Surprises surprises;
    const auto apply = [&](table::Batch& batch, int worker, const table::InOrder& in_order) {
      if (batch.rows() == 0) return;
      job::ModelInput::Rows rows = input_->read(batch, rooms[worker]);
      if (has_weights_) input_->require_weights(rows, batch);
      Figures figures = figures_of(rows, {1, execution_.device});
      if (are_predictions) input_->review(rows, figures.values, batch);
      const std::function<void()> finish = take(batch, std::move(figures));
      in_order([&] {
        finish();
        count += batch.rows();
        surprises.add(rows.surprises);
      });
    };
    for_each_batch(*source, request_.columns(), workers_, execution_, apply);
    std::vector<std::string> notes = source->notes();
    std::ranges::move(input_->notes(surprises), std::back_inserter(notes));
    return notes;
  }

  /// All the figures at once. `none` stands for those of a table without rows.
  Figures gather(const FiguresOf& figures_of, bool are_predictions, const Figures& none) {
    std::vector<Figures> parts;
    auto notes = walk(figures_of, are_predictions, [&](const table::Batch&, Figures figures) {
      return [&, part = std::move(figures)]() mutable { parts.push_back(std::move(part)); };
    });
    const Figures& first = parts.empty() ? none : parts[0];
    Figures all{first.names,
                Eigen::MatrixXd(count, first.names.size()),
                first.classes,
                {},
                std::move(notes)};
    for (Index row = 0; const Figures& part : parts) {
      all.values.middleRows(row, part.values.rows()) = part.values;
      row += part.values.rows();
    }
    return all;
  }

  std::unique_ptr<table::Source> source;
  std::vector<Index> kept;  ///< Places in a batch.
  std::vector<std::string> kept_names;
  Index count = 0;  ///< Of the rows that are done.

 private:
  bool has_weights_;
  Execution execution_;
  int workers_;
  table::Request request_;
  std::optional<job::ModelInput> input_;
};

/// The columns that a query's figures have, without a row.
Figures without_rows(const TableModel& saved, const Query& query) {
  const Eigen::MatrixXd none(0, saved.model.targets());
  if (query.explain) return {formula::Explanation(saved.model).names()};
  if (saved.classifier) return present::class_figures(*saved.classifier, none, query.probabilities);
  const std::vector<std::string> names = job::target_names(saved.model);
  if (query.interval.empty()) return {names};
  return present::by_target(names, {{"", none}, {"_lower", none}, {"_upper", none}});
}

std::vector<std::string> write(const TableModel& saved, Origin& origin, const Query& query,
                               const Caller& caller,
                               const std::function<void(std::string_view)>& print) {
  check_predict(query, origin.kind());
  const bool has_file = !query.output.empty() && query.output != "-";
  if (has_file) {
    protect_input(saved.name, query.output);
    keep_apart(origin.files({}), {{"-o", query.output}});
  }
  const FiguresOf figures_of = figures_for(saved, query);
  NewRows rows(saved, origin, query, cells_of(query.input, caller),
               execution_of(query.input, caller));
  std::optional<present::NpyFile> npy;
  std::optional<store::AtomicFile> csv;
  if (query.output.ends_with(".npy")) {
    if (!rows.kept.empty() || (saved.classifier && !saved.classifier->classes.multilabel)) {
      throw InvalidInput("an npy file holds only numbers, and ",
                         rows.kept.empty() ? "classes" : "kept columns",
                         " are text\nhint: write CSV");
    }
    npy.emplace(query.output);
  } else if (has_file) {
    csv.emplace(query.output);
  }
  const auto put = [&](std::string_view text) { csv ? csv->write(text) : print(text); };
  auto notes = rows.walk(figures_of, true, [&](const table::Batch& batch, Figures figures) {
    std::string text = npy ? "" : lines_of(batch, rows.kept, figures);
    return [&, lines = std::move(text), part = std::move(figures)] {
      if (npy) return npy->write(part.values);
      if (rows.count == 0) put(present::csv_header(header_of(rows.kept_names, part)));
      put(lines);
    };
  });
  if (rows.count == 0) table::refuse_empty(*rows.source);
  if (npy) npy->commit();
  if (csv) csv->commit();
  return worded(caller, std::move(notes));
}

}  // namespace

Expectation expectation_for(std::span<const TableModel> models) {
  Expectation expected;
  for (const TableModel& saved : models)
    std::ranges::move(column_names(saved.model), std::back_inserter(expected.names));
  const auto& encoding = models[0].model.encoding;
  if (encoding && !encoding->schema.columns.empty())
    expected.decimal_mark = encoding->schema.columns[0].decimal_mark;
  return expected;
}

int workers_for(const InputSpec& input, const Execution& execution) {
  if (execution.device != Device::cpu) return 1;
  return table::affordable_threads(double(bytes_allowed(input)), execution);
}

Figures predict(const TableModel& model, Origin& origin, const Query& query,
                const CellOptions& cells, const Execution& execution) {
  const FiguresOf figures_of = figures_for(model, query);
  return NewRows(model, origin, query, cells, execution)
      .gather(figures_of, true, without_rows(model, query));
}

}  // namespace driver

Figures TableModel::predict(Dataset rows, const Query& query, const Caller& caller) const {
  return driver::on_behalf_of(caller, [&] {
    driver::check_predict(query, rows.origin().kind());
    if (!query.output.empty() || !query.keep.empty())
      throw InvalidInput(
          "--output and --keep are for predictions that are written\nhint: drop them");
    Figures figures =
        driver::predict(*this, rows.origin(), query, driver::cells_of(query.input, caller),
                        driver::execution_of(query.input, caller));
    figures.notes = driver::worded(caller, std::move(figures.notes));
    return figures;
  });
}

std::vector<std::string> TableModel::write_predictions(
    Dataset rows, const Query& query, const Caller& caller,
    const std::function<void(std::string_view)>& print) const {
  return driver::on_behalf_of(
      caller, [&] { return driver::write(*this, rows.origin(), query, caller, print); });
}

Figures TableModel::design(Dataset rows, const InputSpec& input, const Caller& caller) const {
  return driver::on_behalf_of(caller, [&] {
    const Query query{.input = input};
    driver::check_predict(query, rows.origin().kind());
    const auto terms = [&](const job::ModelInput::Rows& some, const Execution& execution) {
      return driver::terms_of(model, some.x, execution);
    };
    Figures figures = driver::NewRows(*this, rows.origin(), query, driver::cells_of(input, caller),
                                      driver::execution_of(input, caller))
                          .gather(terms, false, {term_names(model)});
    figures.notes = driver::worded(caller, std::move(figures.notes));
    return figures;
  });
}

}  // namespace ridgeback
