#include "command.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/table_model.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* score_description =
    R"(Compare saved models on a test table, which has their columns and their targets.

  ridgeback score plain.rbm curved.rbm test.csv

Rows without a target are passed over. "Behind best" is the rise in mean squared error, or in the
share of wrong classes, over the best model of the same target, with its standard error.)";

struct ScoreArguments {
  std::vector<std::string> files;
  Query query;
  bool json = false;
};

void run(const ScoreArguments& arguments) {
  const std::vector<std::string>& files = arguments.files;
  if (files.size() < 2)
    throw InvalidInput("score needs a model and a table\nhint: ridgeback score MODEL... FILE");
  std::vector<TableModel> models;
  std::transform(files.begin(), files.end() - 1, std::back_inserter(models), TableModel::load);
  const TestScores scores =
      score(models, Dataset::files({files.back()}), arguments.query, caller());
  print(arguments.json ? scores.json() : scores.text());
  tell_all("note", scores.notes);
}

}  // namespace

void add_score(Command& program) {
  const auto arguments = std::make_shared<ScoreArguments>();
  Command command = program.subcommand("score", "Compare saved models on a test table.",
                                       score_description, [arguments] { run(*arguments); });
  command.positional("FILES", arguments->files, "One or more saved models, then the table.");
  command.flag("--json", arguments->json, "Print the scores as JSON, at full precision.");
  command.options(score_options(arguments->query));
}

}  // namespace ridgeback::cli
