#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <set>

#include "command.hpp"
#include "io/text.hpp"
#include "names.hpp"
#include "ridgeback/error.hpp"
#include "store/atomic_file.hpp"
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

/// With the shortest digits that read back as the same double.
void write_csv(const Model& model, const MatrixView& predictions,
               const std::function<void(std::string_view)>& write) {
  std::vector<std::string> header = target_names(model);
  std::ranges::transform(header, header.begin(), io::csv_cell);
  write(fmt::format("{}\n", fmt::join(header, ",")));
  constexpr Index cells_a_write = 1 << 15;
  const Index height = cells_a_write / predictions.cols + 1;
  fmt::memory_buffer text;
  for (Index first = 0; first < predictions.rows; first += height) {
    const Eigen::MatrixXd block =
        predictions.middle_rows(first, std::min(height, predictions.rows - first)).to_eigen();
    text.clear();
    for (Index row = 0; row < block.rows(); ++row) {
      for (Index target = 0; target < block.cols(); ++target) {
        fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), block(row, target));
        text.push_back(target + 1 < block.cols() ? ',' : '\n');
      }
    }
    write({text.data(), text.size()});
  }
}

void run(const PredictArguments& arguments) {
  const bool to_file = arguments.output != "-";
  if (to_file) {
    protect_input(arguments.model, arguments.output);
    protect_input(arguments.table.file, arguments.output);
  }
  const Model model = Model::load(arguments.model);
  Table table(arguments.table, model.feature_names);
  const Array x =
      table.read({.columns = feature_columns(model, table), .keeps_row_positions = true});
  const Array predictions = model.predict(x, table.execution());
  if (!to_file) return write_csv(model, predictions, print);
  store::AtomicFile file(arguments.output);
  write_csv(model, predictions, [&](std::string_view text) { file.write(text); });
  file.commit();
}

}  // namespace

void add_predict(Command& program) {
  const auto arguments = std::make_shared<PredictArguments>();
  Command command = program.subcommand("predict", "Apply a saved model to a table.", description,
                                       [arguments] { run(*arguments); });
  command.positional("MODEL", arguments->model, "A saved model.");
  command.positional("FILE", arguments->table.file, "Delimited text, or - for standard input.");
  command.option("-o,--output", "CSV", arguments->output, "Default: standard output.");
  arguments->table.declare(command);
}

}  // namespace ridgeback::cli
