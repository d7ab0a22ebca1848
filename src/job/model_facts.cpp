// What any model tells of its columns, its terms and its response.

#include <unordered_set>

#include "job/names.hpp"
#include "report/text.hpp"
#include "ridgeback/features.hpp"
#include "table/encoding.hpp"
#include "table/headings.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback {

using report::join;

bool has_own_penalties(const Model& model) {
  return model.encoding && model.encoding->record && model.encoding->record->has_own_penalties;
}

std::vector<std::string> term_names(const Model& model) {
  if (job::is_mean_alone(model)) return {};
  std::vector<std::string> features = model.feature_names;
  // No coefficient stands behind a feature that a map leaves out.
  if (model.map && features.empty()) table::require_few_columns(model.features(), "the model");
  for (Index feature = std::ssize(features); feature < model.features(); ++feature) {
    features.push_back(join("x", feature + 1));
  }
  // A column may itself be called "x^2", and JSON would keep only one of the two.
  std::unordered_set<std::string> taken;
  std::vector<std::string> names;
  const auto add = [&](std::string name) {
    while (!taken.insert(name).second) name = join("(", name, ")");
    names.push_back(std::move(name));
  };
  if (model.map) {
    for (std::string& name : model.map->term_names(features)) add(std::move(name));
    return names;
  }
  taken.insert(model.feature_names.begin(), model.feature_names.end());
  for (const std::string& base : features) {
    names.push_back(base);
    for (int power = 2; power <= model.degree; ++power) add(join(base, "^", power));
  }
  return names;
}

std::vector<std::string> column_names(const Model& model) {
  return model.encoding ? job::column_names(model.encoding->schema) : model.feature_names;
}

bool takes_arrays(const Model& model) { return !model.encoding || model.encoding->is_identity(); }

std::optional<ResponseState> response_of(const Model& model) {
  if (!model.encoding || !model.encoding->record) return {};
  const formula::Response& response = model.encoding->record->response;
  if (response.transform == formula::Transform::none && !response.is_guarded()) return {};
  return ResponseState{response.transform.name(), response.correction, response.lowest,
                       response.highest};
}

Eigen::VectorXd respond(const ResponseState& response, const MatrixView& sums) {
  const auto& [transform, correction, lowest, highest] = response;
  return formula::Response{formula::Transform::named(transform), correction, lowest,
                           highest}(Eigen::VectorXd(sums.to_eigen()));
}

}  // namespace ridgeback
