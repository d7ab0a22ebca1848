#include "ridgeback/lab.hpp"

#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <limits>

#include "command.hpp"
#include "driver/outputs.hpp"
#include "io/open.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "store/atomic_file.hpp"
#include "table/batches.hpp"
#include "table/roles.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* description =
    R"(Run an experiment on the risk of least squares and ridge: exact formulas beside simulations.

  ridgeback lab bias-variance --plot risk.svg
  ridgeback lab bias-variance --n 30 --sigma 1 --reuse-noise
  ridgeback lab all --report lab.html

The experiments:
)";

constexpr int unset = -1;
constexpr std::array exported_names{"X.csv", "y.csv", "theta.csv"};

struct LabArguments {
  std::string name;
  int n = unset;
  int d = unset;
  int repeats = unset;
  int points = unset;
  std::vector<double> sigma;
  std::string seed = "0";
  std::string noise = "gaussian";
  std::vector<double> range;
  std::vector<double> lambdas;
  std::string design;
  std::string theta;
  bool reuse_noise = false;
  std::string export_folder;
  bool json = false;
  int threads = 0;
  Pictures pictures;
};

/// Every column of a table of numbers.
Array read_numbers(const std::string& name, const Execution& execution) {
  if (name.empty()) return {};
  const auto source = io::open_table({name}, {});
  const Index width = std::ssize(source->headings());
  std::vector<table::Wanted> columns;
  for (Index j = table::names_rows(source->headings()[0]) ? 1 : 0; j < width; ++j)
    columns.push_back({j});
  const auto numbers = std::make_shared<std::vector<double>>();
  const auto append = [&](table::Batch& batch, int /*worker*/, const table::InOrder& /*in_order*/) {
    for (Index i = 0; i < batch.rows(); ++i) {
      for (Index j = 0; j < batch.columns(); ++j) {
        const double cell = numbers->emplace_back(batch.row(i)[j]);
        if (!std::isnan(cell)) continue;
        throw InvalidInput(source->describe(batch.place(i)), ", column ", columns[j].column + 1,
                           ": expected a number, found ",
                           table::is_text(cell) ? io::quote(batch.text(cell)) : "none",
                           "\nhint: give a table of plain numbers");
      }
    }
  };
  table::for_each_batch(*source, columns, 1, execution, append);
  if (numbers->empty())
    throw InvalidInput(source->name(), " has no rows\nhint: give a table of plain numbers");
  const Index count = std::ssize(columns);
  return {MatrixView(numbers->data(), std::ssize(*numbers) / count, count, count, 1), numbers};
}

void write_numbers(const std::filesystem::path& name,
                   const Eigen::Ref<const Eigen::MatrixXd>& values) {
  store::AtomicFile file(name);
  std::string text;
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < values.cols(); ++j) {
      fmt::format_to(std::back_inserter(text), "{}{}", values(i, j),
                     j + 1 < values.cols() ? ',' : '\n');
    }
    if (text.size() > 1 << 20 || i + 1 == values.rows()) file.write(std::exchange(text, {}));
  }
  file.commit();
}

/// The experiments of `all` each have a folder, as their sizes differ.
std::filesystem::path export_folder(const LabArguments& arguments, const std::string& experiment) {
  const std::filesystem::path folder = arguments.export_folder;
  return arguments.name == "all" ? folder / experiment : folder;
}

void export_draws(const LabArguments& arguments, const lab::Result& result) {
  const std::filesystem::path folder = export_folder(arguments, result.experiment);
  for (const char* name : exported_names) {
    for (const std::string& input : {arguments.design, arguments.theta})
      driver::protect_input(input, folder / name);
  }
  std::error_code failure;
  if (std::filesystem::create_directories(folder, failure); failure) {
    throw FileError("cannot make the folder ", folder, ": ", failure.message(),
                    "\nhint: give --export a folder that you may write in");
  }
  write_numbers(folder / exported_names[0], result.x);
  write_numbers(folder / exported_names[1], result.y);
  write_numbers(folder / exported_names[2], result.theta);
}

lab::Settings settings_from(const LabArguments& arguments) {
  const auto given = [](int value) {
    return value == unset ? std::nullopt : std::optional<Index>(value);
  };
  lab::Settings settings{.n = given(arguments.n),
                         .d = given(arguments.d),
                         .repeats = given(arguments.repeats),
                         .noise = lab::noise_named(arguments.noise),
                         .points = given(arguments.points),
                         .lambdas = arguments.lambdas,
                         .reuse_noise = arguments.reuse_noise,
                         .execution = {.threads = arguments.threads}};
  const char* last = arguments.seed.data() + arguments.seed.size();
  const auto [end, error] = std::from_chars(arguments.seed.data(), last, settings.seed);
  if (error != std::errc() || end != last) {
    throw InvalidInput("--seed is ", io::quote(arguments.seed),
                       "\nhint: give a whole number from 0 to 2^64 − 1");
  }
  if (arguments.sigma.size() > 1) throw InvalidInput("--sigma takes one value, not a list");
  if (!arguments.sigma.empty()) settings.sigma = arguments.sigma[0];
  if (arguments.range.size() == 2) {
    settings.lambda_min = arguments.range[0];
    settings.lambda_max = arguments.range[1];
  } else if (!arguments.range.empty()) {
    throw InvalidInput("--lambda-range has ", io::counted(std::ssize(arguments.range), "value"),
                       "\nhint: give its two ends, as in --lambda-range 1e-4,10");
  }
  return settings;
}

void run(const LabArguments& arguments) {
  arguments.pictures.check({arguments.design, arguments.theta});
  lab::Settings settings = settings_from(arguments);
  const Array design = read_numbers(arguments.design, settings.execution);
  const Array theta = read_numbers(arguments.theta, settings.execution);
  settings.design = design;
  settings.theta = theta;
  std::vector<lab::Result> results;
  if (arguments.name == "all") {
    results = lab::run_all(settings);
  } else {
    results.push_back(lab::run(arguments.name, settings));
  }
  const Page page = lab::to_page(results);
  arguments.pictures.write(page);
  if (!arguments.export_folder.empty()) {
    for (const lab::Result& result : results) export_draws(arguments, result);
  }
  print(arguments.json ? lab::to_json(results) + '\n' : to_text(page));
  if (!arguments.json && !arguments.pictures.are_wanted()) {
    tell("note", "to draw it, add --report FILE.html or --plot FILE.svg");
  }
}

}  // namespace

void add_lab(Command& program) {
  std::string help = description;
  for (const auto& [name, summary] : lab::experiments()) {
    help += fmt::format("  {:<16}{}\n", name, summary);
  }
  help += "  all             every one, with a few lines of derivation each in the report";
  const auto arguments = std::make_shared<LabArguments>();
  Command command = program.subcommand("lab", "Run an experiment on where the error comes from.",
                                       help, [arguments] { run(*arguments); });
  constexpr int most = std::numeric_limits<int>::max();
  command.positional("NAME", arguments->name, "The experiment.");
  command.flag("--json", arguments->json, "Print every number drawn, at full precision.");
  command.option("--export", "FOLDER", arguments->export_folder,
                 "Write the draws there, as X.csv, y.csv and theta.csv.");
  command.option("--threads", "N", arguments->threads, 0, 1024, "Default: every core.");

  command.section("THE PROBLEM (defaults are bias-variance's; each run prints its own)");
  command.option("--n", "N", arguments->n, 1, most, "Rows. Default: 100.");
  command.option("--d", "N", arguments->d, 1, most,
                 "Features; the most, where d grows. Default: 10.");
  command.option("--sigma", "VALUE", arguments->sigma,
                 "The noise's standard deviation. Default: 0.1.");
  command.choice("--noise", arguments->noise, {"gaussian", "uniform", "laplace"},
                 "Default: gaussian.");
  command.option("--design", "FILE", arguments->design,
                 "Your own design: plain numbers, used as given, with no intercept or scaling. "
                 "Default: uniform on [0, 1].");
  command.option("--theta", "FILE", arguments->theta,
                 "Your own θ*: one row or column. Default: standard normal.");

  command.section("THE SIMULATION");
  command.option("--repeats", "N", arguments->repeats, 0, most,
                 "Draws of the noise. Default: 1000.");
  command.option("--seed", "N", arguments->seed, "The same draws on every platform. Default: 0.");
  command.option("--lambda-range", "LOW,HIGH", arguments->range,
                 "Default: around all that matters.");
  command.option("--points", "N", arguments->points, 0, most,
                 "Penalties in the range. Default: 50.");
  command.option("--lambda", "VALUE,...", arguments->lambdas, "A list in place of the range.");
  command.flag("--reuse-noise", arguments->reuse_noise,
               "Also score each fit on the noise that it was fitted to: the classic mistake.");
  command.pictures(arguments->pictures, "Default: the first; --json lists their names.");
}

}  // namespace ridgeback::cli
