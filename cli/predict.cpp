#include <algorithm>
#include <cmath>

#include "classify.hpp"
#include "command.hpp"
#include "csv_output.hpp"
#include "formula/explanation.hpp"
#include "inference.hpp"
#include "job/model_input.hpp"
#include "job/names.hpp"
#include "linalg/threads.hpp"
#include "npy_output.hpp"
#include "saved.hpp"
#include "table.hpp"
#include "table/batches.hpp"
#include "table/meaning.hpp"
#include "table/roles.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* description =
    R"(Apply a saved model to a table, and write CSV: a header, then one line for each row, in order.

  ridgeback predict houses.rbm new_houses.csv --keep id -o prices.csv

Columns are matched by name, and others are passed over. If the model or the table has no names,
the table's columns must be the model's features, in order. The table is never held whole.)";

struct PredictArguments {
  std::string model;
  TableArguments table;
  std::string output = "-";
  std::vector<std::string> kept;
  std::string interval;
  std::vector<double> level;
  bool mean = false;
  std::string weights;
  bool probabilities = false;
  bool explain = false;
};

/// What is written for a row, beside the columns that are kept.
class Prediction {
 public:
  Prediction(const PredictArguments& arguments, const Saved& saved)
      : arguments_(arguments),
        saved_(saved),
        names_(job::target_names(saved.model)),
        intervals_{.level = level_of(arguments.level), .of_mean = arguments.mean} {
    if (arguments.probabilities && !saved.classifier) {
      throw InvalidInput(arguments.model, " holds a regression, which has no probabilities\nhint: ",
                         "fit with --classify");
    }
    if (arguments.explain && saved.classifier)
      throw InvalidInput("--explain is for regression\nhint: drop it");
    if (arguments.explain) explanation_.emplace(saved.model);
    if (arguments.interval.empty()) {
      if (arguments.level.empty() && !arguments.mean && arguments.weights.empty()) return;
      throw InvalidInput("--level, --mean and --weights describe intervals\nhint: give --interval");
    }
    if (saved.classifier)
      throw InvalidInput("a class has no interval\nhint: ask for --probabilities");
    if (arguments.interval == "bayesian") intervals_.kind = IntervalKind::bayesian;
    if (arguments.interval == "jackknife") intervals_.kind = IntervalKind::jackknife;
    uncertainties_ = load_uncertainties(arguments.model);
    if (uncertainties_.empty())
      throw InvalidInput(arguments.model,
                         " lacks what intervals need\nhint: fit it with --intervals");
  }

  [[nodiscard]] Figures of(const job::ModelInput::Rows& rows, const Execution& execution) const {
    const Model& model = saved_.model;
    if (explanation_) return {explanation_->names(), explanation_->of(rows.cells)};
    if (uncertainties_.empty()) {
      const Array values = model.predict(rows.x, execution);
      return saved_.classifier ? class_figures(*saved_.classifier, values, arguments_.probabilities)
                               : Figures{names_, values.to_eigen()};
    }
    IntervalOptions options = intervals_;
    options.weights = rows.extras;
    const Intervals found = predict_intervals(model, uncertainties_, rows.x, options, execution);
    return by_target(names_,
                     {{"", found.predictions}, {"_lower", found.lower}, {"_upper", found.upper}});
  }

 private:
  const PredictArguments& arguments_;
  const Saved& saved_;
  std::vector<std::string> names_;
  IntervalOptions intervals_;
  std::vector<Uncertainty> uncertainties_;
  std::optional<formula::Explanation> explanation_;
};

/// The kept columns come first. A figure that has the name of one is told apart from it.
std::vector<std::string> header_of(std::vector<std::string> kept, const Figures& figures) {
  for (std::string name : figures.header) {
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
      if (table::is_text(cell)) text += csv_cell(batch.text(cell));
      if (table::is_date(cell) || !std::isnan(cell)) text += table::level_of(cell);
      text += ',';
    }
    figures.append_row(row, text);
  }
  return text;
}

void run(const PredictArguments& arguments) {
  if (arguments.output != "-") {
    protect_input(arguments.model, arguments.output);
    keep_apart(arguments.table.files, {{"-o", arguments.output}});
  }
  const Saved saved(arguments.model);
  const Prediction prediction(arguments, saved);
  const std::unique_ptr<table::Source> source =
      arguments.table.open_for(saved.model, job::column_names(saved.model));
  const table::Names names(*source);
  std::vector<job::ModelInput::Extra> weights;
  if (!arguments.weights.empty())
    weights.push_back({names.select_one(arguments.weights, "--weights"), {arguments.weights}});
  table::Request request;
  const job::ModelInput input(saved.model, *source, arguments.table.cells(),
                              names.select(arguments.table.ignored, "--ignore"), weights, request);
  std::vector<Index> kept;
  std::vector<std::string> kept_names;
  for (const Index column : names.select(arguments.kept, "--keep")) {
    kept.push_back(request.add(column, true));
    kept_names.push_back(source->headings()[column].name);
  }

  const Execution execution = arguments.table.execution();
  const int workers =
      execution.device == Device::cpu
          ? table::affordable_threads(double(arguments.table.bytes_allowed()), execution)
          : 1;
  std::vector<table::Batch> rooms(workers);
  const bool as_npy = arguments.output.ends_with(".npy");
  if (as_npy && (!kept.empty() || (saved.classifier && !saved.classifier->classes.multilabel))) {
    throw InvalidInput("an npy file holds only numbers, and ",
                       kept.empty() ? "classes" : "kept columns", " are text\nhint: write CSV");
  }
  std::optional<NpyFile> npy;
  std::optional<CsvFile> csv;
  as_npy ? void(npy.emplace(arguments.output)) : void(csv.emplace(arguments.output));
  table::Surprises surprises;
  Index count = 0;
  const auto apply = [&](table::Batch& batch, int worker, const table::InOrder& in_order) {
    if (batch.rows() == 0) return;
    job::ModelInput::Rows rows = input.read(batch, rooms[worker]);
    if (!weights.empty()) input.require_weights(rows, batch);
    const Figures figures = prediction.of(rows, {1, execution.device});
    input.review(rows, figures.cells, batch);
    const std::string lines = as_npy ? "" : lines_of(batch, kept, figures);
    in_order([&] {
      if (npy) npy->write(figures.cells);
      if (csv && count == 0) csv->write_header(header_of(kept_names, figures));
      if (csv) csv->write(lines);
      count += batch.rows();
      surprises.add(rows.surprises);
    });
  };
  for_each_batch(*source, request.columns(), workers, execution, apply);
  if (count == 0) table::refuse_empty(*source);
  if (npy) npy->commit();
  if (csv) csv->commit();
  for (const std::string& note : source->notes()) tell("note", note);
  for (const std::string& note : input.notes(surprises)) tell("note", note);
}

}  // namespace

void add_predict(Command& program) {
  const auto arguments = std::make_shared<PredictArguments>();
  Command command = program.subcommand("predict", "Apply a saved model to a table.", description,
                                       [arguments] { run(*arguments); });
  command.positional("MODEL", arguments->model, "A saved model.");
  command.positional("FILE", arguments->table.files, files_help);
  command.option("-o,--output", "FILE", arguments->output,
                 "CSV, or an array if it ends in .npy. Default: standard output.");
  command.option("--keep", "COLUMNS", arguments->kept,
                 "Carry these columns along, in front of the predictions.");
  command.flag("--probabilities", arguments->probabilities,
               "For a classifier: add each class's probability.");
  command.flag("--explain", arguments->explain,
               "Add a baseline and each term's share, which add up to the prediction.");
  command.section("INTERVALS");
  command.choice("--interval", arguments->interval, {"classical", "bayesian", "jackknife"},
                 "Add each prediction's interval. It needs a model from fit --intervals.");
  command.option("--level", "P", arguments->level, "Its coverage. Default: 0.95.");
  command.flag("--mean", arguments->mean, "For the row's expected value, without its noise.");
  command.option("--weights", "COLUMN", arguments->weights,
                 "The new rows' precisions. Default: the training rows' median.");
  command.forbid_together("--mean", "--weights");
  command.forbid_together("--explain", "--interval");
  arguments->table.declare(command, false);
  command.option("--memory", "SIZE", arguments->table.memory,
                 "Use no more threads than fit in this much, such as 100MB.");
}

}  // namespace ridgeback::cli
