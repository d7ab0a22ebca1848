#pragma once

#include "job/outcome.hpp"
#include "ridgeback/table_model.hpp"

namespace ridgeback::present {

/// The classes that the scores decide and, if asked, each class's probability.
[[nodiscard]] Figures class_figures(const Classifier& classifier, const MatrixView& scores,
                                    bool with_probabilities);

/// A line that lists the classes.
[[nodiscard]] std::string classes_fact(const Classes& classes);
/// One screen, for an outcome that has a classification.
[[nodiscard]] std::string class_summary(const job::Outcome& regression);

}  // namespace ridgeback::present
