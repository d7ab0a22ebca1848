// Saves and loads models with a penalty for each group. docs/model-format.md describes the file.

#include <algorithm>

#include "ridgeback/groups.hpp"
#include "store/model_file.hpp"

namespace ridgeback {
namespace {

using Eigen::MatrixXd;
using store::Damaged;

/// What save and load both demand. The terms' groups are as the file holds them.
void check(const GroupedModel& grouped, const MatrixXd& of_terms) {
  const auto& [model, groups, alphas, degrees_of_freedom] = grouped;
  const Index count = std::ssize(groups.names);
  const auto labels = of_terms.array();
  if (of_terms.size() != model.coefficients.rows ||
      !(labels >= 0 && labels < double(count) && labels == labels.floor()).all()) {
    throw Damaged("it does not put each of its terms in one of its ", count, " groups");
  }
  for (const MatrixXd* values : {&alphas, &degrees_of_freedom}) {
    if (values->rows() == count && values->cols() == alphas.cols() &&
        (values->cols() == 1 || values->cols() == model.targets()) &&
        (values->array() >= 0).all()) {
      continue;
    }
    throw Damaged("it lacks a penalty and degrees of freedom for each of ", count, " groups");
  }
}

}  // namespace

void GroupedModel::save(const std::filesystem::path& file) const try {
  MatrixXd of_terms(groups.of_terms.size(), 1);
  std::ranges::copy(groups.of_terms, of_terms.data());
  check(*this, of_terms);
  store::write_model(model,
                     {{{"group_names", store::encode_names(groups.names)}},
                      {{"groups.of_terms", store::tensor_of(of_terms)},
                       {"groups.alphas", store::tensor_of(alphas)},
                       {"groups.degrees_of_freedom", store::tensor_of(degrees_of_freedom)}}},
                     file);
} catch (const Damaged& fault) {
  throw InvalidInput("cannot save the model as ", file.string(), ": ", fault.what());
}

std::optional<GroupedModel> GroupedModel::load(const std::filesystem::path& file) try {
  const store::Archive archive = store::read_model_archive(file);
  if (!archive.metadata.contains("group_names")) return std::nullopt;
  GroupedModel grouped{store::model_in(archive),
                       {store::names_at(archive, "group_names")},
                       store::matrix_at(archive, "groups.alphas"),
                       store::matrix_at(archive, "groups.degrees_of_freedom")};
  const MatrixXd of_terms = store::matrix_at(archive, "groups.of_terms");
  check(grouped, of_terms);
  grouped.groups.of_terms.assign(of_terms.data(), of_terms.data() + of_terms.size());
  return grouped;
} catch (const Damaged& fault) {
  store::refuse(file, fault);
}

}  // namespace ridgeback
