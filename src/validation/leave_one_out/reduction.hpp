#pragma once

#include "linalg/block_tridiagonal.hpp"
#include "ridgeback/path.hpp"
#include "solvers/direct/solution.hpp"

namespace ridgeback::engine {

/// Leave-one-out in the dual form without a spectrum, for a large order and few penalties.
///
/// With G = (AᵀA + αI)⁻¹ taken back to the rows, row i's held-out error is (G·y)ᵢ/Gᵢᵢ. A block
/// tridiagonal form of AᵀA gives both in O(order²) a penalty. It cannot drop a direction, so it
/// serves only at full rank, or where the penalties hide the rank.
class Reduction {
 public:
  /// Whether this tuning is quicker so than on a spectrum.
  static bool pays(const Rows& rows, const Objective& objective, const Tuning& tuning);

  /// The system stays borrowed. `scaled_condition` is infinity if unknown. The user's alphas will
  /// be `least_alpha` or more.
  Reduction(const System& system, double scaled_condition, double least_alpha);

  /// Whether each such penalty gets the promised accuracy. Nothing below may be called otherwise.
  [[nodiscard]] bool is_sound() const { return rank_.has_value(); }

  /// Estimates of the extreme eigenvalues, as the user's alphas.
  [[nodiscard]] double smallest() const { return smallest_ * system_.alpha_unit; }
  [[nodiscard]] double largest() const { return largest_ * system_.alpha_unit; }

  // These take the user's alphas.
  [[nodiscard]] Curve validate(const VectorXd& alphas, Score score) const;
  /// Each row's error in the engine's units, with target k at alphas[k].
  [[nodiscard]] MatrixXd paired_errors(const VectorXd& alphas) const;
  [[nodiscard]] Fit fit(const VectorXd& alphas) const;

  [[nodiscard]] VarianceShares variance_shares() const;

 private:
  /// The inverse at α, times α + `smallest_`, which keeps its entries within float's range.
  [[nodiscard]] linalg::ShiftedInverse inverse_at(double alpha) const;
  [[nodiscard]] double spread(double alpha) const;
  /// rows × (penalties · targets), at internal α.
  [[nodiscard]] MatrixXd errors(const VectorXd& alphas) const;
  /// z for right-hand side k at the internal α alphas[k].
  [[nodiscard]] Array solve(const MatrixView& right, const VectorXd& alphas) const;
  /// Q on all rows, in the scalar type that suits penalties from this α up.
  [[nodiscard]] const Array& basis_for(double alpha) const;

  const System& system_;
  const Backend& backend_;
  double scaled_condition_;
  linalg::BlockTridiagonal form_;
  double smallest_ = 0, largest_ = 0;
  std::optional<Index> rank_;
  mutable Array basis_;
};

}  // namespace ridgeback::engine
