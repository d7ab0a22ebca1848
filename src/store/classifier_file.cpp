// Saves and loads classifiers. docs/model-format.md describes the file.

#include <array>

#include "ridgeback/classifier.hpp"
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

}  // namespace

void Classifier::save(const std::filesystem::path& file) const try {
  check(*this);
  Archive extras{.metadata = {{"classes", store::encode_names(classes.names)},
                              {"multilabel", classes.multilabel ? "true" : "false"}}};
  extras.metadata["label_type"] = label_types.at(static_cast<std::size_t>(classes.type));
  if (calibration) {
    extras.tensors = {{"calibration.knots", store::tensor_of(calibration->knots)},
                      {"calibration.slopes", store::tensor_of(calibration->slopes)}};
  }
  store::write_model(model, std::move(extras), file);
} catch (const Damaged& fault) {
  throw InvalidInput("cannot save the classifier as ", file.string(), ": ", fault.what());
}

std::optional<Classifier> Classifier::load(const std::filesystem::path& file) try {
  const Archive archive = store::read_model_archive(file);
  if (!archive.metadata.contains("classes")) return std::nullopt;
  Classifier classifier{store::model_in(archive), classes_in(archive)};
  if (archive.tensors.contains("calibration.knots")) {
    classifier.calibration =
        Calibration{store::matrix_at(archive, "calibration.knots"),
                    store::matrix_at(archive, "calibration.slopes"), classifier.classes.multilabel};
  }
  check(classifier);
  return classifier;
} catch (const Damaged& fault) {
  store::refuse(file, fault);
}

}  // namespace ridgeback
