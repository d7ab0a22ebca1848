// Saves and loads models. docs/model-format.md describes the file.

#include "store/model_file.hpp"

#include <algorithm>
#include <cmath>

#include "report/text.hpp"
#include "ridgeback/inference.hpp"
#include "store/encoding_parts.hpp"
#include "store/map_parts.hpp"

namespace ridgeback {
namespace {

using store::Archive;
using store::Damaged;
using store::Tensor;

constexpr store::Format model_format{"ridgeback-model", 2};

template <Real T>
bool all_finite(const Array& packed) {
  const auto* first = static_cast<const T*>(packed.data);
  return std::all_of(first, first + packed.rows * packed.cols,
                     [](T value) { return std::isfinite(value); });
}

/// What save and load both demand, so that whatever is saved can be loaded.
void check(const Model& model, const Array& packed_coefficients) {
  const Index targets = model.targets();
  if (targets == 0) throw Damaged("it has no targets");
  if (model.degree < 1 || model.coefficients.rows % model.degree != 0) {
    throw Damaged("its ", model.coefficients.rows, " terms do not fit degree ", model.degree);
  }
  if (model.map && (model.degree != 1 || model.map->terms() != model.coefficients.rows)) {
    throw Damaged("its ", model.coefficients.rows, " coefficients do not fit the ",
                  model.map->terms(), " terms of its feature map");
  }
  for (const Eigen::VectorXd* values : {&model.intercepts, &model.lambdas, &model.alphas}) {
    if (values->size() != targets) {
      throw Damaged("it lacks one intercept, lambda and alpha for each of ", targets, " targets");
    }
  }
  store::check_names(model.feature_names, model.features(), "features");
  store::check_names(model.target_names, targets, "targets");
  if (model.encoding && std::ssize(model.encoding->terms->names()) != model.features()) {
    throw Damaged("its table's columns make ", model.encoding->terms->names().size(),
                  " features, and it has ", model.features());
  }
  const auto finite =
      packed_coefficients.scalar == Scalar::float32 ? all_finite<float> : all_finite<double>;
  if (!finite(packed_coefficients) || !model.intercepts.allFinite()) {
    throw Damaged("a coefficient or an intercept is not finite");
  }
  if (!(model.lambdas.array() >= 0 && model.alphas.array() >= 0).all()) {
    throw Damaged("a penalty is negative or not a number");
  }
  if (const double ratio = model.l1_ratio.value_or(0); !(ratio >= 0 && ratio <= 1)) {
    throw Damaged("its l1_ratio is ", ratio, ", not 0 to 1");
  }
}

Tensor borrow(const Eigen::VectorXd& values) {
  return {Scalar::float64, {values.size()}, values.data()};
}

const Tensor& tensor_at(const Archive& archive, const char* name, std::size_t dimensions) {
  const auto found = archive.tensors.find(name);
  if (found == archive.tensors.end() || found->second.shape.size() != dimensions) {
    throw Damaged("it has no ", dimensions, "-dimensional tensor of ", report::spelled(name));
  }
  return found->second;
}

Eigen::VectorXd vector_at(const Archive& archive, const char* name) {
  const Tensor& tensor = tensor_at(archive, name, 1);
  if (tensor.scalar != Scalar::float64) throw Damaged("its ", name, " are not F64");
  return Eigen::VectorXd::Map(static_cast<const double*>(tensor.data), tensor.shape[0]);
}

/// The file's row-major targets × terms is the model's column-major terms × targets.
Array coefficients_in(const Archive& archive) {
  const Tensor& tensor = tensor_at(archive, "coefficients", 2);
  MatrixView view;
  view.data = tensor.data;
  view.scalar = tensor.scalar;
  view.cols = tensor.shape[0];
  view.rows = view.col_stride = tensor.shape[1];
  return {view, tensor.owner};
}

std::string intervals_prefix(Index target) { return "intervals." + std::to_string(target) + '.'; }

}  // namespace

void store::refuse(const std::filesystem::path& file, const Damaged& fault) {
  throw InvalidInput(file.string(), " is damaged or is not a Ridgeback model: ", fault.what(),
                     "; copy the model again, or fit and save a new one");
}

Archive store::read_model_archive(const std::filesystem::path& file) {
  return read_archive(file, model_format);
}

Eigen::MatrixXd store::matrix_at(const Archive& archive, const std::string& name) {
  const Tensor& tensor = tensor_at(archive, name.c_str(), 2);
  if (tensor.scalar != Scalar::float64) throw Damaged("its ", report::spelled(name), " is not F64");
  return Eigen::MatrixXd::Map(static_cast<const double*>(tensor.data), tensor.shape[1],
                              tensor.shape[0]);
}

std::map<std::string, Eigen::MatrixXd> store::matrices_under(const Archive& archive,
                                                             const std::string& prefix) {
  std::map<std::string, Eigen::MatrixXd> matrices;
  for (auto entry = archive.tensors.lower_bound(prefix);
       entry != archive.tensors.end() && entry->first.starts_with(prefix); ++entry) {
    matrices[entry->first.substr(prefix.size())] = matrix_at(archive, entry->first);
  }
  return matrices;
}

void store::write_model(const Model& model, Archive extras, const std::filesystem::path& file) try {
  const Array packed = Array::copy_of(model.coefficients);
  check(model, packed);
  Archive archive{
      .metadata = {{"degree", std::to_string(model.degree)},
                   {"feature_names", store::encode_names(model.feature_names)},
                   {"target_names", store::encode_names(model.target_names)}},
      .tensors = {{"coefficients", {packed.scalar, {packed.cols, packed.rows}, packed.data}},
                  {"intercepts", borrow(model.intercepts)},
                  {"lambdas", borrow(model.lambdas)},
                  {"alphas", borrow(model.alphas)}}};
  if (model.l1_ratio) archive.tensors["l1_ratio"] = {Scalar::float64, {1}, &*model.l1_ratio};
  archive.metadata.merge(extras.metadata);
  archive.tensors.merge(extras.tensors);
  if (model.map) store::add_map(*model.map, archive);
  if (model.encoding) store::add_encoding(*model.encoding, archive);
  store::write_archive(file, model_format, archive);
} catch (const Damaged& fault) {
  throw InvalidInput("cannot save the model as ", file.string(), ": ", fault.what());
}

void save(const Model& model, const std::vector<Uncertainty>& uncertainties,
          const std::filesystem::path& file) {
  Archive extras;
  std::vector<Uncertainty::Parts> parts;
  parts.reserve(uncertainties.size());
  for (const Uncertainty& uncertainty : uncertainties) {
    const std::string prefix = intervals_prefix(std::ssize(parts));
    for (const auto& [name, part] : parts.emplace_back(uncertainty.parts())) {
      extras.tensors[prefix + name] = store::tensor_of(part);
    }
  }
  store::write_model(model, std::move(extras), file);
}

void Model::save(const std::filesystem::path& file) const { ridgeback::save(*this, {}, file); }

Model store::model_in(const Archive& archive) {
  Model model{.coefficients = coefficients_in(archive),
              .intercepts = vector_at(archive, "intercepts"),
              .lambdas = vector_at(archive, "lambdas"),
              .alphas = vector_at(archive, "alphas"),
              .degree = store::positive_integer_at(archive, "degree"),
              .map = store::map_in(archive),
              .feature_names = store::names_at(archive, "feature_names"),
              .target_names = store::names_at(archive, "target_names"),
              .encoding = store::encoding_in(archive)};
  if (archive.tensors.contains("l1_ratio")) model.l1_ratio = vector_at(archive, "l1_ratio").sum();
  check(model, model.coefficients);
  return model;
}

Model Model::load(const std::filesystem::path& file) try {
  return store::model_in(store::read_model_archive(file));
} catch (const Damaged& fault) {
  store::refuse(file, fault);
}

std::vector<Uncertainty> store::uncertainties_in(const Archive& archive) {
  std::vector<Uncertainty> all;
  while (true) {
    const auto parts = store::matrices_under(archive, intervals_prefix(std::ssize(all)));
    if (parts.empty()) return all;
    all.push_back(Uncertainty::from(parts));
  }
}

std::vector<Uncertainty> load_uncertainties(const std::filesystem::path& file) try {
  return store::uncertainties_in(store::read_model_archive(file));
} catch (const Damaged& fault) {
  store::refuse(file, fault);
}

}  // namespace ridgeback
