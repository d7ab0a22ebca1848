#include "command.hpp"
#include "ridgeback/table_model.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* predict_description =
    R"(Apply a saved model to a table, and write CSV: a header, then one line for each row, in order.

  ridgeback predict houses.rbm new_houses.csv --keep id -o prices.csv

Columns are matched by name, and others are passed over. If the model or the table has no names,
the table's columns must be the model's features, in order. The table is never held whole.)";

struct PredictArguments {
  std::string model;
  std::vector<std::string> files;
  Query query;
};

void run(const PredictArguments& arguments) {
  const TableModel model = TableModel::load(arguments.model);
  tell_all("note", model.write_predictions(Dataset::files(arguments.files), arguments.query,
                                           caller(), print));
}

}  // namespace

void add_predict(Command& program) {
  const auto arguments = std::make_shared<PredictArguments>();
  Command command = program.subcommand("predict", "Apply a saved model to a table.",
                                       predict_description, [arguments] { run(*arguments); });
  command.positional("MODEL", arguments->model, "A saved model.");
  command.positional("FILE", arguments->files, files_help);
  command.options(predict_options(arguments->query));
}

}  // namespace ridgeback::cli
