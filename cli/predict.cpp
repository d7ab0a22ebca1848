#include <algorithm>
#include <set>

#include "classify.hpp"
#include "command.hpp"
#include "csv_output.hpp"
#include "inference.hpp"
#include "io/text.hpp"
#include "names.hpp"
#include "ridgeback/error.hpp"
#include "table.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* description =
    R"(Apply a saved model to a table, and write CSV: a header, then one line for each row, in order.

  ridgeback predict houses.rbm new_houses.csv -o prices.csv

Columns are matched by name, and others are passed over. If the model or the table has no names,
the table's columns must be the model's features, in order.)";

struct PredictArguments {
  std::string model;
  TableArguments table;
  std::string output = "-";
  std::string interval;
  std::vector<double> level;
  bool mean = false;
  std::string weights;
  bool probabilities = false;
};

std::vector<Index> columns_by_position(const Model& model, const Table& table) {
  const std::string reason = model.feature_names.empty() ? "the model has no feature names"
                                                         : table.name() + " has no header";
  std::vector<Index> columns = table.remaining({});
  if (std::ssize(columns) != model.features()) {
    throw InvalidInput(reason, ", so columns go by position, but the model has ",
                       io::counted(model.features(), "feature"), " and the table has ",
                       io::counted(std::ssize(columns), "column"),
                       "\nhint: give the features in the order fitted; leave other columns out ",
                       "with --ignore");
  }
  if (table.layout().has_header == model.feature_names.empty()) {
    tell("note", reason + ", so columns go by position");
  }
  return columns;
}

std::vector<Index> feature_columns(const Model& model, const Table& table) {
  const std::vector<std::string>& names = model.feature_names;
  if (names.empty() || std::set(names.begin(), names.end()).size() < names.size()) {
    return columns_by_position(model, table);
  }
  // Without a header, only a model fitted to such a file finds its names: "column1" and so on.
  const bool has_all = std::ranges::all_of(names, [&](const auto& n) { return table.has(n); });
  if (!table.layout().has_header && (!has_all || !table.ignored().empty())) {
    return columns_by_position(model, table);
  }
  std::vector<Index> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.push_back(table.named(name, "the model"));
  return columns;
}

void predict_with_intervals(const PredictArguments& arguments, const Model& model, Table& table) {
  IntervalOptions options{.level = level_of(arguments.level), .of_mean = arguments.mean};
  if (arguments.interval == "bayesian") options.kind = IntervalKind::bayesian;
  if (arguments.interval == "jackknife") options.kind = IntervalKind::jackknife;
  const std::vector<Uncertainty> uncertainties = load_uncertainties(arguments.model);
  if (uncertainties.empty()) {
    throw InvalidInput(arguments.model,
                       " lacks what intervals need\nhint: fit it with --intervals");
  }
  io::ColumnRequest request{.columns = feature_columns(model, table), .keeps_row_positions = true};
  Index place = 0;  // Of the weights, which may be a feature too.
  if (!arguments.weights.empty()) {
    const std::vector<Index> chosen = table.select({arguments.weights}, "--weights");
    if (chosen.size() != 1) throw InvalidInput("--weights takes one column, not a list");
    request.weights = chosen[0];
    place = std::ranges::find(request.columns, chosen[0]) - request.columns.begin();
    if (place == model.features()) request.columns.push_back(chosen[0]);
  }
  const Array cells = table.read(request);
  if (request.weights) options.weights = cells.middle_cols(place, 1);
  const Intervals found = predict_intervals(
      model, uncertainties, cells.middle_cols(0, model.features()), options, table.execution());
  write_figures(arguments.output, target_names(model),
                {{"", found.predictions}, {"_lower", found.lower}, {"_upper", found.upper}});
}

void run(const PredictArguments& arguments) {
  if (arguments.output != "-") {
    protect_input(arguments.model, arguments.output);
    protect_input(arguments.table.file, arguments.output);
  }
  const std::optional<Classifier> classifier = Classifier::load(arguments.model);
  const Model model = classifier ? classifier->model : Model::load(arguments.model);
  if (arguments.probabilities && !classifier) {
    throw InvalidInput(arguments.model, " holds a regression, which has no probabilities\nhint: ",
                       "fit with --classify");
  }
  if (classifier && !arguments.interval.empty()) {
    throw InvalidInput("a class has no interval\nhint: ask for --probabilities");
  }
  Table table(arguments.table, model.feature_names);
  if (!arguments.interval.empty()) return predict_with_intervals(arguments, model, table);
  if (!arguments.level.empty() || arguments.mean || !arguments.weights.empty()) {
    throw InvalidInput("--level, --mean and --weights describe intervals\nhint: give --interval");
  }
  const Array x =
      table.read({.columns = feature_columns(model, table), .keeps_row_positions = true});
  const Array predictions = model.predict(x, table.execution());
  if (classifier)
    return write_classes(arguments.output, *classifier, predictions, arguments.probabilities);
  write_csv(arguments.output, target_names(model), predictions);
}

}  // namespace

void add_predict(Command& program) {
  const auto arguments = std::make_shared<PredictArguments>();
  Command command = program.subcommand("predict", "Apply a saved model to a table.", description,
                                       [arguments] { run(*arguments); });
  command.positional("MODEL", arguments->model, "A saved model.");
  command.positional("FILE", arguments->table.file, "Delimited text, or - for standard input.");
  command.option("-o,--output", "CSV", arguments->output, "Default: standard output.");
  command.flag("--probabilities", arguments->probabilities,
               "For a classifier: add each class's probability.");
  command.section("INTERVALS");
  command.choice("--interval", arguments->interval, {"classical", "bayesian", "jackknife"},
                 "Add each prediction's interval. It needs a model from fit --intervals.");
  command.option("--level", "P", arguments->level, "Its coverage. Default: 0.95.");
  command.flag("--mean", arguments->mean, "For the row's expected value, without its noise.");
  command.option("--weights", "COLUMN", arguments->weights,
                 "The new rows' precisions. Default: 1.");
  command.forbid_together("--mean", "--weights");
  arguments->table.declare(command);
}

}  // namespace ridgeback::cli
