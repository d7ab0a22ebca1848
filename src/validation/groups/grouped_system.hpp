#pragma once

#include <span>

#include "system/system.hpp"
#include "validation/groups/group_evidence.hpp"
#include "validation/groups/group_kernels.hpp"

namespace ridgeback::engine {

/// A problem with groups, cut down to what its evidence depends on.
///
/// With the penalties 1/variances, a target is normal with the covariance σ²(I + Σ
/// variances[g]·K_g) in `order` coordinates, and σ²I in the others. The coordinates are the left
/// singular vectors of tall data and the rows of wide data, without the intercept and the
/// unpenalised terms.
class GroupedSystem {
 public:
  GroupedSystem(const Rows& rows, const Objective& objective, const std::vector<Index>& of_terms,
                Index groups);

  [[nodiscard]] const Backend& backend() const { return system.backend(); }
  /// The coordinates of some targets, in double.
  [[nodiscard]] MatrixXd coordinates_of(std::span<const Index> targets) const;
  /// The penalties that some targets do best to share.
  [[nodiscard]] GroupPenalties tune(std::span<const Index> targets,
                                    const GroupSearch& search) const;
  /// The fit of some targets to the promised accuracy, the k-th with the penalties
  /// alphas[k]/variances. The model's own penalties are left empty.
  [[nodiscard]] Fit fit(const std::vector<Index>& targets, const VectorXd& variances,
                        const VectorXd& alphas) const;

  System system;  ///< With every group's penalty alike.
  std::optional<GroupKernels> kernels;
  MatrixXd moments;   ///< The kernels'.
  Array coordinates;  ///< order × targets
  /// Each target's squares in the other coordinates, and in all.
  VectorXd rest, squares;
  double free_rows = 0;  ///< How many coordinates there are in all.
  Index unpenalised = 0;
  Index rank = Fit::unknown_rank;

 private:
  GroupedSystem(System summarised, std::vector<Index> of_terms, Index groups);
  void reduce_columns();
  void reduce_rows();
  [[nodiscard]] std::optional<GroupFit> fit_by_kernels(std::span<const Index> targets,
                                                       const VectorXd& alphas) const;
  /// The system of these targets alone, whose terms are scaled by the roots of their variances.
  [[nodiscard]] System narrowed(const std::vector<Index>& targets, const VectorXd& variances) const;

  std::vector<Index> of_terms_;  ///< −1 for a term that is constant or has no penalty.
  Index groups_;
  // In the primal form: XᵀU and UᵀY with the unpenalised directions, and the penalised terms'
  // coordinates and Gram matrix.
  Array overlaps_, projections_;
  MatrixXd terms_, gram_;
};

}  // namespace ridgeback::engine
