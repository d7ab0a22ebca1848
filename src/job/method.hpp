#pragma once

#include "ridgeback/groups.hpp"
#include "ridgeback/kernel.hpp"
#include "ridgeback/lasso.hpp"

namespace ridgeback::job {

/// What stands for the infinite penalty of a group that has shrunk to nothing.
constexpr double vast_alpha = 1e150;

/// How a job's terms are fitted, beyond what Options says. With none of it, they are by ridge.
struct Method {
  std::optional<KernelOptions> kernel;
  std::vector<double> l1_ratios;  ///< Of the lasso or the elastic net. Several are a grid.
  bool is_one_pass = false;       ///< Of averaged stochastic gradients.
  bool has_one_penalty = false;   ///< Even a formula's terms are to share it.
  std::optional<double> max_norm;
  /// For a penalty for each group of terms. A fit leaves its penalties here.
  std::optional<GroupedModel> groups;
  std::uint64_t seed = 0;  ///< For that pass, and for the folds of an iteration that has none.

  /// Whether the user asked for an iteration. One is judged on folds, as it leaves no row out.
  [[nodiscard]] bool iterates(const Options& options) const {
    return is_one_pass || groups || descends(options) ||
           options.solver == Solver::conjugate_gradients;
  }
  [[nodiscard]] bool descends(const Options& options) const {
    return !l1_ratios.empty() || options.positive;
  }

  [[nodiscard]] LassoOptions lasso_options(const Options& options) const;
  /// At the options' penalty, or tuned. A gamma or an L1 ratio that is chosen from several then
  /// stays chosen for later calls, and a choice at the end of a grid adds to the warnings.
  [[nodiscard]] Fit fit(const Data& data, const Options& options);

  std::vector<std::string> warnings;
};

}  // namespace ridgeback::job
