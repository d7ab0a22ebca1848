#pragma once

#include <array>
#include <string>
#include <vector>

#include "ridgeback/classifier.hpp"
#include "ridgeback/formula.hpp"

namespace ridgeback::table {
struct Schema;
}

namespace ridgeback::job {

[[nodiscard]] std::vector<std::string> column_names(const table::Schema& schema);

/// Whether it is that of `y ~ 1`, whose one coefficient belongs to no term.
[[nodiscard]] bool is_mean_alone(const Model& model);

/// The classifier's model, with each score named after its class.
[[nodiscard]] Model named_scores(const Classifier& classifier);

/// The columns of its schema that are dead entries of a vector and move no prediction, rising.
[[nodiscard]] std::vector<Index> unfitted_dead_columns(const Model& model);

/// One a target. A model without names has "y", or "y1", "y2" and so on.
[[nodiscard]] std::vector<std::string> target_names(const Model& model);

struct KernelDescription {
  std::string kind;
  std::vector<std::pair<std::string, double>> parameters;
};
/// Absent for a model without a kernel.
[[nodiscard]] std::optional<KernelDescription> describe_kernel(const Model& model);

/// A kernel model's function in words, as in "rbf, gamma 0.5, over 200 rows"; empty for others.
[[nodiscard]] std::string kernel_text(const Model& model);

/// The names of the scores, in the order of Score.
constexpr std::array score_keys{"mse", "mae", "r2", "correlation", "accuracy"};

}  // namespace ridgeback::job
