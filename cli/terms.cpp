#include "terms.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::cli {
namespace {

using Kind = Kernel::Kind;

const std::map<std::string, Kind>& kernel_kinds() {
  static const std::map<std::string, Kind> kinds{{"linear", Kind::linear},
                                                 {"poly", Kind::polynomial},
                                                 {"rbf", Kind::rbf},
                                                 {"laplacian", Kind::laplacian},
                                                 {"precomputed", Kind::precomputed}};
  return kinds;
}

}  // namespace

void TermArguments::declare(Command& command) {
  command.section("CURVES (as COLUMNS, all is every column of numbers)");
  command.option("--splines", "COLUMNS", splines,
                 "A smooth curve of each, constant beyond the data.");
  command.option("--knots", "N", knots, 2, 10'000, "Of the splines, at quantiles. Default: 5.");
  command.option("--interactions", "COLUMNS", interactions, "All their products up to --degree.");
  command.option("--fourier", "COLUMNS", fourier, "A smooth surface of them, by random cosines.");
  std::vector<std::string> names;
  for (const auto& kind : kernel_kinds()) names.push_back(kind.first);
  command.choice("--kernel", kernel, names,
                 "Kernel ridge. Without --components it takes 40 bytes times the rows squared.");
  command.option(
      "--gamma", "VALUES", gammas,
      "The inverse bandwidth of --kernel or --fourier. For a kernel, several are a grid, "
      "and the default is to search.");
  command.option("--degree", "N", degree, 1, 100,
                 "Of --interactions (default: 2) or --kernel poly (3).");
  command.option("--coef0", "VALUE", coef0, "The constant of --kernel poly. Default: 1.");
  command.option("--components", "N", components, 1, std::numeric_limits<int>::max(),
                 "Approximate the kernel on N random rows, or take N cosines (default: 100).");
}

void TermArguments::check(const Objective& objective) const {
  const auto needs = [](bool given, bool applies, const char* flag, const char* what) {
    if (given && !applies)
      throw InvalidInput(flag, " has no effect without ", what, "\nhint: add that, or drop it");
  };
  const bool is_kernel = !kernel.empty();
  const bool has_gamma = is_kernel && Kernel{kernel_kinds().at(kernel)}.has_gamma();
  needs(knots > 0, !splines.empty(), "--knots", "--splines");
  needs(degree > 0, !interactions.empty() || kernel == "poly", "--degree",
        "--interactions or --kernel poly");
  needs(!coef0.empty(), kernel == "poly", "--coef0", "--kernel poly");
  needs(components > 0, is_kernel || !fourier.empty(), "--components", "--kernel or --fourier");
  needs(!gammas.empty(), has_gamma || !fourier.empty(), "--gamma",
        "--fourier or --kernel rbf, laplacian or poly");
  if (is_kernel && (has_map() || objective.degree > 1)) {
    throw InvalidInput(
        "--kernel takes the place of --poly, --splines, --interactions and --fourier\nhint: drop "
        "them, or --kernel");
  }
  if (coef0.size() > 1) throw InvalidInput("--coef0 takes one value, not a list");
  if (gammas.size() > 1 && !is_kernel)
    throw InvalidInput("--fourier takes one value of --gamma, not a list");
}

std::vector<std::vector<Index>> features_named(const job::TableJob& job,
                                               const std::vector<std::string>& arguments,
                                               const char* flag) {
  const table::Source& source = job.table->source();
  const std::vector<table::Column>& columns = job.encoding->schema.columns;
  const std::vector<Index>& origins = job.encoding->plain()->columns();
  std::vector<std::vector<Index>> all;
  for (const Index position : table::Names(source).select(arguments, flag)) {
    const std::string& name = source.headings()[position].name;
    std::vector<Index>& features = all.emplace_back();
    for (Index j = 0; j < std::ssize(origins); ++j) {
      if (columns[origins[j]].name == name) features.push_back(j);
    }
    if (!features.empty()) continue;
    throw InvalidInput(flag, " names column ", report::quote(name),
                       ", which is not a feature\nhint: name a column that is predicted from");
  }
  return all;
}

void TermArguments::learn(job::TableJob& job, int seed) const {
  Objective& objective = job.options.objective;
  const Index numbers = job.encoding->terms->first_unscaled(), features = job.data.x.cols;
  if (!has_map() && (objective.degree == 1 || numbers == features)) return;
  std::vector<Expansion> expansions;
  std::vector<bool> named(numbers);
  const auto add = [&](const std::vector<std::string>& given, const char* flag, const auto& kind) {
    if (given.empty()) return;
    std::vector<Index>& columns = expansions.emplace_back(Expansion{kind}).columns;
    if (given == std::vector<std::string>{"all"} && !table::Names(job.table->source()).has("all")) {
      if (numbers == 0) throw InvalidInput(flag, " needs a column of numbers\nhint: drop it");
      columns.resize(numbers);
      std::iota(columns.begin(), columns.end(), 0);
      named.assign(numbers, true);
      return;
    }
    for (const std::vector<Index>& own : features_named(job, given, flag)) {
      if (own[0] >= numbers || std::ranges::count(columns, own[0]) > 0) {
        const table::Encoding& encoding = *job.encoding;
        throw InvalidInput(
            flag, " names column ",
            report::quote(encoding.schema.columns[encoding.plain()->columns()[own[0]]].name),
            own[0] < numbers ? " twice" : ", which does not hold numbers", "\nhint: leave it out");
      }
      columns.push_back(own[0]);
      named[own[0]] = true;
    }
  };
  add(splines, "--splines", knots > 0 ? Splines{knots} : Splines{});
  add(interactions, "--interactions", degree > 0 ? Polynomial{degree} : Polynomial{});
  Fourier waves{.seed = static_cast<std::uint64_t>(seed), .standardize = objective.standardize};
  if (components > 0) waves.components = components;
  if (!gammas.empty()) waves.gamma = gammas[0];
  add(fourier, "--fourier", waves);

  Expansion others{Polynomial{.degree = std::exchange(objective.degree, 1), .interactions = false}};
  for (Index feature = 0; feature < numbers; ++feature) {
    if (!named[feature]) others.columns.push_back(feature);
  }
  if (!others.columns.empty()) expansions.push_back(std::move(others));
  // An indicator is its own power.
  Expansion indicators{Polynomial{.degree = 1}, std::vector<Index>(features - numbers)};
  std::iota(indicators.columns.begin(), indicators.columns.end(), numbers);
  if (!indicators.columns.empty()) expansions.push_back(std::move(indicators));
  if (has_map()) job.require_room_for_rows(1, "finding knots and scales");
  objective.map = FeatureMap::learn(job.data, expansions);
}

void TermArguments::keep_gamma_of(const Model& model) {
  if (!kernel.empty() && kernel_options(0).tune_gamma)
    gammas = {model.map->groups()[0].numbers.at("gamma")(0)};
}

KernelOptions TermArguments::kernel_options(int seed) const {
  KernelOptions options{.kernel = {kernel_kinds().at(kernel)},
                        .components = components,
                        .seed = static_cast<std::uint64_t>(seed)};
  if (degree > 0) options.kernel.degree = degree;
  if (!coef0.empty()) options.kernel.coef0 = coef0[0];
  options.tune_gamma = options.kernel.has_gamma() && gammas.size() != 1;
  if (gammas.size() == 1) options.kernel.gamma = gammas[0];
  if (options.tune_gamma) options.gammas = gammas;
  return options;
}

}  // namespace ridgeback::cli
