#include "command.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/result.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* fit_description =
    R"(Fit a linear model to a table, and choose its ridge penalty by exact leave-one-out.

  ridgeback fit houses.csv --target price -o houses.rbm
  ridgeback fit houses.csv --target price --auto --report houses.html
  ridgeback fit houses.csv --formula "log(price) ~ C(zip) + s(area) + age"
  ridgeback fit houses.csv --target price --ignore id --lambda 0 --json
  ridgeback fit houses.csv --target price --lasso
  ridgeback fit houses.csv --target price --folds 5 --group street
  ridgeback fit flowers.csv --target species --classify
  ridgeback fit X.npy --target y.npy

A COLUMN is a name, else a position from 1. Text becomes indicators, dates become numbers,
and missing values are filled; the summary says what was done.)";

struct FitArguments {
  std::vector<std::string> files;
  Spec spec;
  bool json = false;
};

void run(const FitArguments& arguments) {
  if (arguments.spec.intervals && arguments.spec.output.empty())
    throw InvalidInput("--intervals adds to the saved model\nhint: give -o MODEL");
  const Result result = fit(Dataset::files(arguments.files), arguments.spec, caller());
  print(arguments.json ? result.json() : result.text());
  tell_all("warning", result.warnings());
}

}  // namespace

void add_fit(Command& program) {
  const auto arguments = std::make_shared<FitArguments>();
  Command command = program.subcommand("fit", "Fit and tune a model on a table.", fit_description,
                                       [arguments] { run(*arguments); });
  command.positional("FILE", arguments->files, files_help);
  command.flag("--json", arguments->json, "Print everything as JSON, at full precision.");
  command.options(fit_options(arguments->spec));
}

}  // namespace ridgeback::cli
