// Saves and loads classifiers, and models of either kind. docs/model-format.md describes the file.

#include <array>

#include "ridgeback/inference.hpp"
#include "ridgeback/table_model.hpp"
#include "store/json_values.hpp"
#include "store/model_file.hpp"

namespace ridgeback {
namespace {

using store::Archive;
using store::Damaged;

constexpr std::array<std::string_view, 4> label_types{"text", "integer", "real", "boolean"};

/// What save and load both demand.
void check(const Classifier& classifier) {
  const auto& [model, classes, calibration] = classifier;
  if (classes.targets() != model.targets() || (!classes.multilabel && classes.names.size() < 2)) {
    throw Damaged("it has ", classes.names.size(), " classes for ", model.targets(), " scores");
  }
  if (calibration &&
      (calibration->multilabel != classes.multilabel || !calibration->suits(model.targets()))) {
    throw Damaged("its calibration does not suit its classes");
  }
}

Classes classes_in(const Archive& archive) {
  return {store::names_at(archive, "classes"),
          store::named<LabelType>(label_types, text_at(archive, "label_type"), "its label_type"),
          text_at(archive, "multilabel") == "true"};
}

/// The first release named these tensors "calibration", and had no offsets. It would pass over
/// offsets in silence, so they come under another name, where it finds no calibration at all.
std::optional<Calibration> calibration_in(const Archive& archive, bool multilabel) {
  const bool has_offsets = archive.tensors.contains("probabilities.knots");
  if (!has_offsets && !archive.tensors.contains("calibration.knots")) return std::nullopt;
  const std::string prefix = has_offsets ? "probabilities." : "calibration.";
  Calibration calibration{store::matrix_at(archive, prefix + "knots"),
                          store::matrix_at(archive, prefix + "slopes"), multilabel};
  if (has_offsets) calibration.offsets = store::matrix_at(archive, prefix + "offsets").reshaped();
  return calibration;
}

}  // namespace

void Classifier::save(const std::filesystem::path& file) const try {
  check(*this);
  Archive extras{.metadata = {{"classes", store::encode_names(classes.names)},
                              {"multilabel", classes.multilabel ? "true" : "false"}}};
  extras.metadata["label_type"] = label_types.at(static_cast<std::size_t>(classes.type));
  Eigen::MatrixXd offsets;
  if (calibration) {
    offsets = calibration->offsets.transpose();
    if (offsets.size() == 0) offsets.setZero(1, calibration->knots.cols());
    extras.tensors = {{"probabilities.knots", store::tensor_of(calibration->knots)},
                      {"probabilities.slopes", store::tensor_of(calibration->slopes)},
                      {"probabilities.offsets", store::tensor_of(offsets)}};
  }
  store::write_model(model, std::move(extras), file);
} catch (const Damaged& fault) {
  throw InvalidInput("cannot save the classifier as ", file.string(), ": ", fault.what());
}

std::optional<Classifier> Classifier::load(const std::filesystem::path& file) {
  return TableModel::load(file).classifier;
}

TableModel TableModel::load(const std::filesystem::path& file) try {
  const Archive archive = store::read_model_archive(file);
  TableModel saved{store::model_in(archive), {}, store::uncertainties_in(archive), file.string()};
  if (!archive.metadata.contains("classes")) return saved;
  const Classes classes = classes_in(archive);
  check(
      saved.classifier.emplace(saved.model, classes, calibration_in(archive, classes.multilabel)));
  return saved;
} catch (const Damaged& fault) {
  store::refuse(file, fault);
}

void TableModel::save(const std::filesystem::path& file) const {
  classifier ? classifier->save(file) : ridgeback::save(model, uncertainties, file);
}

}  // namespace ridgeback
