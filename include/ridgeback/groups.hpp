#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ridgeback/fit.hpp"

/// A penalty for each group of terms, chosen by the evidence or on folds. With many targets, banded
/// ridge.
namespace ridgeback {

struct Groups {
  std::vector<std::string> names;
  std::vector<Index> of_terms;  ///< Each term's position among the names.
};

struct GroupOptions {
  /// A penalty factor multiplies its group's penalty, and one of 0 takes the term out of its group.
  Objective objective;
  /// Give each target its own penalties. Many targets then choose among shared proportions of the
  /// groups, each at its own scale, since an optimum apiece would cost a factorisation apiece.
  bool per_target = false;
  Execution execution;
  /// If there are any, they choose in place of the evidence, which overfits correlated noise.
  Folds folds;
  Score score = Score::squared_error;  ///< What the folds judge by.
  bool weigh_folds = true;             ///< As in Tuning.
};

/// A model, whose own penalty is the least of its groups', and the penalties of all groups.
struct GroupedModel {
  Model model;
  Groups groups;
  /// groups × targets, or one column if they share. Infinite where a group has shrunk to nothing.
  Eigen::MatrixXd alphas;
  Eigen::MatrixXd degrees_of_freedom;  ///< The same shape.

  /// Writes it whole or not at all. Model::load reads the same file.
  void save(const std::filesystem::path& file) const;
  /// Absent if the file holds a model without groups.
  [[nodiscard]] static std::optional<GroupedModel> load(const std::filesystem::path& file);
};

struct GroupedFit {
  Fit fit;  ///< It has no selection, and on wide data no rank.
  GroupedModel grouped;
  /// Criterion::evidence at the chosen penalties, one a target, and the targets' geometric mean.
  /// With folds it is their score, as in a Curve, and its plain mean.
  Eigen::VectorXd scores;
  double joint_score = 0;
};

/// Minimises Σ wᵢ(yᵢ − b − φᵢᵀθ)² + Σ alpha_g‖θ_g‖², with the alphas at a local maximum of the
/// marginal likelihood. It runs on the processor, and takes no kernel.
[[nodiscard]] GroupedFit fit_groups(const Data& data, const Groups& groups,
                                    const GroupOptions& options = {});

/// Copies of the columns side by side, each so many rows later; a negative delay looks ahead. A
/// row that would come from beyond the ends or from another run is 0. `runs` has a label for each
/// row, or is empty for one run.
[[nodiscard]] Array delayed(const MatrixView& x, const std::vector<Index>& delays,
                            const std::vector<Index>& runs = {});

}  // namespace ridgeback
