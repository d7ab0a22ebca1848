#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ridgeback/kernel.hpp"
#include "table.hpp"

namespace ridgeback::cli {

/// The arguments that bend a model: feature maps and kernels. A number of 0 was not given.
struct TermArguments {
  std::vector<std::string> splines, interactions, fourier;
  std::string kernel;
  std::vector<double> gammas, coef0;
  int knots = 0;
  int degree = 0;
  int components = 0;

  void declare(Command& command);
  /// Throws InvalidInput for flags that contradict each other or would have no effect.
  void check(const Objective& objective) const;
  [[nodiscard]] bool has_map() const {
    return !splines.empty() || !interactions.empty() || !fourier.empty();
  }

  /// Puts the map, if there is one, into the objective. `features` are the table's columns in X.
  void learn(const Table& table, const std::vector<Index>& features, const Data& data, int seed,
             Objective& objective) const;
  [[nodiscard]] KernelOptions kernel_options(int seed) const;
};

struct KernelDescription {
  std::string kind;
  std::vector<std::pair<std::string, double>> parameters;
};
/// Absent for a model without a kernel.
[[nodiscard]] std::optional<KernelDescription> describe_kernel(const Model& model);

/// A kernel model's function in words, as in "rbf, gamma 0.5, over 200 rows"; empty for others.
[[nodiscard]] std::string kernel_text(const Model& model);

}  // namespace ridgeback::cli
