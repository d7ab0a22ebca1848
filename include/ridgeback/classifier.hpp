#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ridgeback/held_out.hpp"

namespace ridgeback {

/// What the labels were before they were written as text. Booleans are "False" and "True".
enum class LabelType { text, integer, real, boolean };

struct Classes {
  std::vector<std::string> names;
  LabelType type = LabelType::text;
  /// A row may be in any number of the classes, not just in one.
  bool multilabel = false;

  /// One a class, but two classes that exclude each other share the second's.
  [[nodiscard]] Index targets() const {
    return !multilabel && names.size() == 2 ? 1 : std::ssize(names);
  }
};

/// Factors on the rows' weights.
struct ClassWeights {
  /// Divide by the class's size, over the mean size. With several labels, their factors multiply.
  bool balanced = false;
  std::vector<double> factors;  ///< One a class, or none. Not for several labels.
};

/// The regression that a classification becomes.
struct CodedClasses {
  Eigen::MatrixXd targets;  ///< +1 in the row's class and −1 elsewhere.
  Eigen::VectorXd weights;  ///< Empty for equal weights.
};

/// `labels` is rows × 1, each a class's position from 0 or, if multilabel, rows × classes of 0 and
/// 1. Throws InvalidInput for any other label, and if only one class has rows of positive weight.
[[nodiscard]] CodedClasses code_classes(const MatrixView& labels, const Classes& classes,
                                        const MatrixView& weights = {},
                                        const ClassWeights& class_weights = {});
/// The same for one batch among others, which may have a single class.
[[nodiscard]] CodedClasses code_batch(const MatrixView& labels, const Classes& classes,
                                      const MatrixView& weights = {},
                                      const ClassWeights& class_weights = {});

/// Labels, in the form that code_classes takes, from rows × targets scores: the largest wins, and
/// a single score or one of several labels is decided by its sign.
[[nodiscard]] Eigen::MatrixXd decide(const MatrixView& scores, bool multilabel);

/// Turns scores into probabilities pₖ ∝ exp gₖ(sₖ), where each gₖ is piecewise linear and rises. A
/// single score, or one of several labels, has the log odds g(s). The most probable class need not
/// be the predicted one: a rare class can be likely although its score is not the largest.
struct Calibration {
  static constexpr Index pieces = 6;

  /// These have a column for each score or, unless multilabel, one for all.
  Eigen::MatrixXd knots;   ///< pieces − 1 rows, rising.
  Eigen::MatrixXd slopes;  ///< pieces rows, positive.
  bool multilabel = false;
  Eigen::VectorXd offsets;  ///< g(0) for each column; empty if those are all 0.

  /// rows × classes. Throws InvalidInput if the shapes disagree.
  [[nodiscard]] Eigen::MatrixXd probabilities(const MatrixView& scores) const;
  /// Whether the fields are as described, for so many targets.
  [[nodiscard]] bool suits(Index targets) const;
};

/// Maximises the likelihood of the coded targets given scores that were made without their own
/// rows. Rows with NaN scores, which no fold tested, are passed over.
[[nodiscard]] Calibration calibrate(const MatrixView& scores, const MatrixView& targets,
                                    const MatrixView& weights, bool multilabel);

struct Classifier {
  Model model;  ///< Predicts the scores.
  Classes classes;
  std::optional<Calibration> calibration;

  /// As `decide` gives them.
  [[nodiscard]] Eigen::MatrixXd predict(const Design& x, const Execution& execution = {}) const;
  /// rows × classes. Throws InvalidInput without a calibration.
  [[nodiscard]] Eigen::MatrixXd probabilities(const Design& x,
                                              const Execution& execution = {}) const;

  /// Writes a model's file, with the classes and the calibration added.
  void save(const std::filesystem::path& file) const;
  /// Empty if the file holds a regression. Throws as Model::load does.
  [[nodiscard]] static std::optional<Classifier> load(const std::filesystem::path& file);
};

struct ClassifierFit {
  Classifier classifier;
  CodedClasses coded;
  HeldOutFit regression;  ///< Of the coded classes. Its predictions are the held-out scores.
};

/// Ridge regression on the coded classes, calibrated on the scores of fit_and_hold_out.
/// `data.y` holds the labels.
[[nodiscard]] ClassifierFit fit_classifier(const Data& data, const Classes& classes,
                                           const Options& options = {},
                                           const ClassWeights& class_weights = {});

}  // namespace ridgeback
