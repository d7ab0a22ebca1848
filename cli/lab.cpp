#include "ridgeback/lab.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <filesystem>
#include <limits>

#include "command.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/front_end.hpp"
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

/// The experiments of `all` each have a folder, as their sizes differ.
std::filesystem::path export_folder(const LabArguments& arguments, const std::string& experiment) {
  const std::filesystem::path folder = arguments.export_folder;
  return arguments.name == "all" ? folder / experiment : folder;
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
    throw InvalidInput("--seed is ", report::quote(arguments.seed),
                       "\nhint: give a whole number from 0 to 2^64 − 1");
  }
  if (arguments.sigma.size() > 1) throw InvalidInput("--sigma takes one value, not a list");
  if (!arguments.sigma.empty()) settings.sigma = arguments.sigma[0];
  if (arguments.range.size() == 2) {
    settings.lambda_min = arguments.range[0];
    settings.lambda_max = arguments.range[1];
  } else if (!arguments.range.empty()) {
    throw InvalidInput("--lambda-range has ", arguments.range.size(),
                       arguments.range.size() == 1 ? " value" : " values",
                       "\nhint: give its two ends, as in --lambda-range 1e-4,10");
  }
  return settings;
}

void run(const LabArguments& arguments) {
  arguments.pictures.check({arguments.design, arguments.theta});
  lab::Settings settings = settings_from(arguments);
  const Array design = lab::read_numbers(arguments.design, settings.execution);
  const Array theta = lab::read_numbers(arguments.theta, settings.execution);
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
    for (const lab::Result& result : results)
      lab::export_draws(result, export_folder(arguments, result.experiment),
                        {arguments.design, arguments.theta});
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
