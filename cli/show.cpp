#include "command.hpp"
#include "ridgeback/formula.hpp"
#include "ridgeback/table_model.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* show_description =
    R"(Print a saved model: its penalty, every coefficient, and what else a prediction needs.

  ridgeback show houses.rbm)";

struct ShowArguments {
  std::string model;
  bool json = false;
  Pictures pictures;
};

void run(const ShowArguments& arguments) {
  const TableModel saved = TableModel::load(arguments.model);
  arguments.pictures.check({arguments.model});
  if (arguments.pictures.are_wanted()) arguments.pictures.write(draw_effects(saved.model));
  print(arguments.json ? saved.json() : saved.text());
}

}  // namespace

void add_show(Command& program) {
  const auto arguments = std::make_shared<ShowArguments>();
  Command command = program.subcommand("show", "Print a saved model.", show_description,
                                       [arguments] { run(*arguments); });
  command.positional("MODEL", arguments->model, "A saved model.");
  command.flag("--json", arguments->json, "Print it as JSON, at full precision.");
  command.pictures(arguments->pictures, "For a formula: a column, or two as in a:b.");
}

}  // namespace ridgeback::cli
