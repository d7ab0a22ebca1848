#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "job/table_job.hpp"
#include "ridgeback/kernel.hpp"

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

  /// Puts the map, if there is one, into the job's objective.
  void learn(job::TableJob& job, int seed) const;
  /// Ends the search for a kernel's gamma at the model's.
  void keep_gamma_of(const Model& model);
  [[nodiscard]] KernelOptions kernel_options(int seed) const;
};

/// For each column that the arguments name, the features that it became. Throws InvalidInput for
/// one that became none.
[[nodiscard]] std::vector<std::vector<Index>> features_named(
    const job::TableJob& job, const std::vector<std::string>& arguments, const char* flag);

}  // namespace ridgeback::cli
