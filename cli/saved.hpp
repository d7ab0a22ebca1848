#pragma once

#include <optional>
#include <string>

#include "ridgeback/classifier.hpp"

namespace ridgeback::cli {

/// A model's file, which may hold a classifier.
struct Saved {
  explicit Saved(const std::string& file)
      : classifier(Classifier::load(file)),
        model(classifier ? classifier->model : Model::load(file)) {}

  std::optional<Classifier> classifier;
  Model model;
};

}  // namespace ridgeback::cli
