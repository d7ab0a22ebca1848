#include "data/memory.hpp"
#include "features/basis.hpp"
#include "features/mapped_rows.hpp"
#include "fit/input.hpp"
#include "ridgeback/error.hpp"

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
      if (values.allFinite()) continue;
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

MatrixXd FeatureMap::transform(const Design& x, const Execution& execution) const {
  const double cells = double(x.rows) * double(terms_);
  data::require_memory(
      8 * cells,
      "a matrix of " + std::to_string(x.rows) + " × " + std::to_string(terms_) + " terms",
      "give the map to the fit, which never stores them");
  if (x.is_dense()) engine::require_reachable("X", x.dense(), execution);
  const auto backend = linalg::make_backend(execution, 50 * cells);
  const auto source =
      term_rows(data::array_rows({.x = x}), 1, {std::shared_ptr<void>(), this}, backend);
  MatrixXd terms(x.rows, terms_);
  const linalg::Pass pass(*backend, x.rows, block_rows(*backend, terms_));
  std::vector<data::Buffers> buffers(pass.workers());
  pass.run([&](Range rows, int worker) {
    backend->copy(source->terms(rows, {0, terms_}, buffers[worker]).high,
                  terms.middleRows(rows.first, rows.size));
  });
  return terms;
}

Index Model::features() const { return map ? map->features() : coefficients.rows / degree; }

}  // namespace ridgeback
