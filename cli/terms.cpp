#include "terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "io/text.hpp"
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
  command.section("CURVES (as COLUMNS, all is every feature)");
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

void TermArguments::learn(const Table& table, const std::vector<Index>& features, const Data& data,
                          int seed, Objective& objective) const {
  if (!has_map()) return;
  std::vector<Expansion> expansions;
  std::vector<bool> named(features.size());
  const auto add = [&](const std::vector<std::string>& given, const char* flag, const auto& kind) {
    if (given.empty()) return;
    std::vector<Index>& columns = expansions.emplace_back(Expansion{kind}).columns;
    const bool is_all = given == std::vector<std::string>{"all"} && !table.has("all");
    for (const Index column : is_all ? features : table.select(given, flag)) {
      const Index feature = std::ranges::find(features, column) - features.begin();
      const bool is_feature = feature < std::ssize(features);
      if (!is_feature || std::ranges::count(columns, feature) > 0) {
        throw InvalidInput(flag, " names column ", io::quote(table.layout().names[column]),
                           is_feature ? " twice" : ", which is not a feature",
                           "\nhint: leave it out");
      }
      columns.push_back(feature);
      named[feature] = true;
    }
  };
  add(splines, "--splines", knots > 0 ? Splines{knots} : Splines{});
  add(interactions, "--interactions", degree > 0 ? Polynomial{degree} : Polynomial{});
  Fourier waves{.seed = static_cast<std::uint64_t>(seed), .standardize = objective.standardize};
  if (components > 0) waves.components = components;
  if (!gammas.empty()) waves.gamma = gammas[0];
  add(fourier, "--fourier", waves);

  Expansion others{Polynomial{.degree = std::exchange(objective.degree, 1), .interactions = false}};
  for (Index feature = 0; feature < std::ssize(features); ++feature) {
    if (!named[feature]) others.columns.push_back(feature);
  }
  if (!others.columns.empty()) expansions.push_back(std::move(others));
  objective.map = FeatureMap::learn(data, expansions);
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

std::optional<KernelDescription> describe_kernel(const Model& model) {
  if (!model.map || !model.map->is_kernel()) return {};
  KernelDescription described{"precomputed"};
  for (const TermGroup& group : model.map->groups()) {
    described.kind = group.kind.substr(0, group.kind.find(' '));
    for (const char* name : {"gamma", "degree", "coef0"}) {
      if (group.numbers.contains(name))
        described.parameters.emplace_back(name, group.numbers.at(name)(0));
    }
  }
  return described;
}

std::string kernel_text(const Model& model) {
  const auto described = describe_kernel(model);
  if (!described) return {};
  std::string text = described->kind;
  for (const auto& [name, value] : described->parameters)
    text += fmt::format(", {} {:.4g}", name, value);
  return text + ", over " + io::counted(model.coefficients.rows, "row");
}

}  // namespace ridgeback::cli
