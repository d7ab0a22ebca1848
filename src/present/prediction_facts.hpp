#pragma once

// What a prediction needs beside a model's coefficients, as text for a terminal.

#include "ridgeback/classifier.hpp"

namespace ridgeback::present {

/// From a formula's sum of terms to a prediction, as in "1.002 × exp(sum)"; empty if they are
/// equal.
[[nodiscard]] std::string response_text(const Model& model);

/// Labelled lines on the guard, on the values of missing cells and unknown levels, and on where
/// terms are defined that their names do not define.
[[nodiscard]] std::string prediction_facts(const Model& model);

/// A table of each score's function from scores to logits.
[[nodiscard]] std::string calibration_text(const Calibration& calibration,
                                           const std::vector<std::string>& scores);

}  // namespace ridgeback::present
