#pragma once

#include "system/system.hpp"

namespace ridgeback::engine {

/// The Cholesky factor of a system's matrix at one penalty, scaled to unit diagonal. Constant
/// terms are left out, and get a coefficient of 0.
class Cholesky {
 public:
  /// `in_place` spoils the system's Gram matrix.
  Cholesky(const System& system, double alpha, bool in_place = false);

  [[nodiscard]] bool exists() const { return exists_; }
  /// The condition number after scaling: an estimate, or infinity if there is no factor.
  [[nodiscard]] double condition() const;
  [[nodiscard]] double alpha() const { return alpha_; }
  /// Whether it is accurate enough for each step of refinement to gain two digits.
  [[nodiscard]] bool can_be_refined() const;
  /// Whether it shows that, without the penalty, no direction is near the rank threshold.
  [[nodiscard]] bool proves_full_rank() const;
  [[nodiscard]] Array solve(const MatrixView& right) const;

 private:
  const System& system_;
  double alpha_;
  double penalty_share_;  // The penalty's largest in an entry of the diagonal.
  Array factor_, inverse_scales_;
  bool exists_;
  mutable double smallest_ = -1;
  mutable double largest_ = -1;
};

/// Whether every direction is clear of the input's rounding, given that AᵀA is at least
/// diag(`lower_bounds`).
bool clear_of_rounding(const System& system, const VectorXd& lower_bounds);

/// Whether the Gram matrix stays positive definite once the input's rounding and its own are taken
/// off its diagonal, which proves that the rank drops nothing. False decides nothing.
bool has_full_rank(const System& system);

/// Estimates the largest eigenvalue of a positive definite map, which works in place on a vector
/// in the back end's memory. Three steps are within a small factor, and 24 within 2.
double largest_eigenvalue(const Backend& backend, Index order, Scalar scalar,
                          const std::function<void(const MatrixView&)>& apply, int steps = 3);

}  // namespace ridgeback::engine
