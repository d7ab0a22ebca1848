#include "ridgeback/error.hpp"
#include "terms/maps/basis.hpp"

namespace ridgeback {

using namespace features;

FeatureMap::FeatureMap(Index features, std::vector<TermGroup> groups, bool is_kernel)
    : features_(features), groups_(std::move(groups)), is_kernel_(is_kernel) {
  if (groups_.empty() && !is_kernel)
    throw InvalidInput("the feature map has no terms; give an expansion");
  if (groups_.empty()) terms_ = features;
  for (const TermGroup& group : groups_) {
    require_columns(group.columns, features);
    terms_ += make_basis(group, linalg::plain_backend(Device::cpu))->terms();
    require_room_for_terms(double(terms_), "the feature map", "ask for fewer");
    if (is_kernel && !is_sections(group)) throw InvalidInput("a kernel's map has other terms");
    for (const char* name : {"origin", "scales"}) {
      if (group.numbers.contains(name)) matrix_in(group, name, std::ssize(group.columns), 1);
    }
    for (const auto& [name, values] : group.numbers) {
      if (std::isfinite(values.sum()) || values.allFinite()) continue;
      throw InvalidInput("the ", group.kind, " terms' ", name, " must be finite");
    }
  }
}

std::vector<std::string> FeatureMap::term_names(const std::vector<std::string>& features) const {
  if (std::ssize(features) != features_) {
    throw InvalidInput("there are ", features.size(), " names for ", features_,
                       " features; give one for each");
  }
  if (groups_.empty()) return features;
  Names names;
  for (const TermGroup& group : groups_) {
    Names columns;
    for (const Index column : group.columns) columns.push_back(features[column]);
    const auto basis = make_basis(group, linalg::plain_backend(Device::cpu));
    for (Index term = 0; term < basis->terms(); ++term) names.push_back(basis->name(term, columns));
  }
  return names;
}

Index Model::features() const { return map ? map->features() : coefficients.rows / degree; }

}  // namespace ridgeback
