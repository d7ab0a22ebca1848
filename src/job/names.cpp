#include "job/names.hpp"

#include "report/text.hpp"
#include "ridgeback/features.hpp"
#include "table/encoding.hpp"
#include "table/headings.hpp"
#include "table/judge/dead_columns.hpp"
#include "terms/formula/basis/layout.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback::job {

using report::join;

std::vector<std::string> column_names(const table::Schema& schema) {
  std::vector<std::string> names;
  names.reserve(schema.columns.size());
  for (const table::Column& column : schema.columns) names.push_back(column.name);
  return names;
}

bool is_mean_alone(const Model& model) {
  const formula::FormulaTerms* terms = formula::terms_of(model.encoding.get());
  return terms != nullptr && terms->parts().empty();
}

Model named_scores(const Classifier& classifier) {
  Model model = classifier.model;
  const std::vector<std::string>& names = classifier.classes.names;
  model.target_names.assign(names.end() - model.targets(), names.end());
  return model;
}

std::vector<Index> unfitted_dead_columns(const Model& model) {
  if (!model.encoding) return {};
  std::vector<Index> dead = table::dead_columns(model.encoding->schema);
  const auto is_fitted = [&](Index first, Index count) {
    return !model.coefficients.middle_rows(first, count).to_eigen().isZero(0);
  };
  if (dead.empty()) return dead;
  if (const formula::FormulaTerms* terms = formula::terms_of(model.encoding.get())) {
    for (Index k = 0; k < std::ssize(terms->parts()); ++k) {
      const formula::Part& part = terms->parts()[k];
      if (!is_fitted(terms->first_of(k), std::ssize(part.names))) continue;
      for (const Index column : part.columns) std::erase(dead, column);
    }
    return dead;
  }
  const std::vector<Index>& origins = model.encoding->plain()->columns();
  if (!model.map) {
    for (Index j = 0; j < std::ssize(origins); ++j) {
      if (is_fitted(j * model.degree, model.degree)) std::erase(dead, origins[j]);
    }
  } else if (!model.map->is_kernel()) {
    for (const TermGroup& group : model.map->groups()) {
      for (const Index feature : group.columns) std::erase(dead, origins[feature]);
    }
  }
  return dead;
}

std::vector<std::string> target_names(const Model& model) {
  if (!model.target_names.empty()) return model.target_names;
  if (model.targets() == 1) return {"y"};
  std::vector<std::string> names;
  for (Index target = 1; target <= model.targets(); ++target) {
    names.push_back(join("y", target));
  }
  return names;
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
    report::append(text, ", ", name, " ", report::general(value, 4));
  return text + ", over " + report::counted(model.coefficients.rows, "row");
}

}  // namespace ridgeback::job
