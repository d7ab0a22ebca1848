#include "names.hpp"

#include <fmt/format.h>

#include <unordered_set>

namespace ridgeback::cli {

std::vector<std::string> term_names(const Model& model) {
  std::vector<std::string> names;
  std::unordered_set<std::string> taken(model.feature_names.begin(), model.feature_names.end());
  for (Index feature = 0; feature < model.features(); ++feature) {
    const std::string base = model.feature_names.empty() ? fmt::format("x{}", feature + 1)
                                                         : model.feature_names[feature];
    names.push_back(base);
    for (int power = 2; power <= model.degree; ++power) {
      // A column may itself be called "x^2", and JSON would keep only one of the two.
      std::string name = fmt::format("{}^{}", base, power);
      while (!taken.insert(name).second) name = fmt::format("({})", name);
      names.push_back(name);
    }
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
