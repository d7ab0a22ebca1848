#pragma once

#include "fit/system.hpp"

namespace ridgeback::engine {

/// The Cholesky factor of a system's matrix at one penalty, scaled to unit diagonal. Constant
/// terms are left out, and get a coefficient of 0.
class Cholesky {
 public:
  Cholesky(const System& system, double alpha);

  /// The condition number after scaling: an estimate, or infinity if there is no factor.
  [[nodiscard]] double condition() const;
  /// Whether, at α = 0, it shows that no direction is near the rank threshold.
  [[nodiscard]] bool proves_full_rank() const;
  [[nodiscard]] Array solve(const MatrixView& right) const;

 private:
  const System& system_;
  Array factor_, inverse_scales_;
  bool exists_;
  mutable double smallest_ = -1;
  mutable double largest_ = -1;
};

/// Whether every direction is clear of the input's rounding, given that AᵀA is at least
/// diag(`lower_bounds`).
bool clear_of_rounding(const System& system, const VectorXd& lower_bounds);

/// Estimates the largest eigenvalue of a positive definite map, which works in place on a vector
/// in the back end's memory.
double largest_eigenvalue(const Backend& backend, Index order, Scalar scalar,
                          const std::function<void(const MatrixView&)>& apply);

}  // namespace ridgeback::engine
