#include "names.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "ridgeback/features.hpp"

namespace ridgeback::cli {

std::vector<std::string> term_names(const Model& model) {
  std::vector<std::string> features = model.feature_names;
  for (Index feature = std::ssize(features); feature < model.features(); ++feature) {
    features.push_back(fmt::format("x{}", feature + 1));
  }
  // A column may itself be called "x^2", and JSON would keep only one of the two.
  std::unordered_set<std::string> taken;
  std::vector<std::string> names;
  const auto add = [&](std::string name) {
    while (!taken.insert(name).second) name = fmt::format("({})", name);
    names.push_back(std::move(name));
  };
  if (model.map) {
    for (std::string& name : model.map->term_names(features)) add(std::move(name));
    return names;
  }
  taken.insert(model.feature_names.begin(), model.feature_names.end());
  for (const std::string& base : features) {
    names.push_back(base);
    for (int power = 2; power <= model.degree; ++power) add(fmt::format("{}^{}", base, power));
  }
  return names;
}

std::vector<std::string> target_names(const Model& model) {
  if (!model.target_names.empty()) return model.target_names;
  if (model.targets() == 1) return {"y"};
  std::vector<std::string> names;
  for (Index target = 1; target <= model.targets(); ++target) {
    names.push_back(fmt::format("y{}", target));
  }
  return names;
}

}  // namespace ridgeback::cli
