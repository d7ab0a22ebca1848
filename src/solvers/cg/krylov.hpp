#pragma once

#include <functional>
#include <vector>

#include "solvers/scaled_design.hpp"

namespace ridgeback::engine {

/// Conjugate gradients for H·z = right, with H symmetric and positive semidefinite. Each column is
/// a system of its own, and all share each product with H. A preconditioner goes inside H.
class ConjugateGradients {
 public:
  using Product = std::function<RowMatrix(const RowMatrix&)>;

  /// `noise` is the relative error of a product.
  ConjugateGradients(Product apply, const RowMatrix& right, double noise);

  /// Advances every column that has not stopped.
  void step();
  /// A column also stops by itself once its residual is rounding.
  void stop(Index column) { running_[column] = false; }
  [[nodiscard]] bool running(Index column) const { return running_[column]; }
  [[nodiscard]] bool running() const { return running_.any(); }

  /// ‖right − H·z‖/‖right‖ by the recurrence, which may fall below the true value.
  [[nodiscard]] double relative_residual(Index column) const;
  /// Replaces the recurrence's residuals by true ones, at the cost of a product. No step may
  /// follow.
  void finish();
  /// The relative residual that rounding alone accounts for.
  [[nodiscard]] double rounding(Index column) const;
  /// ‖z − z*‖/‖z‖, taking the lesser of `ceiling` and the least Ritz value as H's least eigenvalue.
  [[nodiscard]] double relative_error(Index column, double ceiling);

  RowMatrix solution, residual;
  /// The recurrence's α and β, for each column and step.
  struct Lengths {
    double alpha, beta;
  };
  std::vector<std::vector<Lengths>> lengths;

 private:
  Product apply_;
  double noise_;
  RowMatrix right_, direction_;
  Eigen::ArrayXd right_norms_, solution_norms_, squares_, largest_ritz_, least_ritz_;
  Eigen::Array<bool, Eigen::Dynamic, 1> running_;
};

/// Solutions of (H + σI)·z = right for several σ ≥ 0, from one column of one run on H: the systems
/// share a Krylov space, in which their residuals are multiples ζ of one another.
class ShiftedSolutions {
 public:
  ShiftedSolutions(const ConjugateGradients& run, Index column, const VectorXd& shifts);

  /// Follows the run's latest step, for the shifts whose relative residual is above the tolerance.
  void follow(double tolerance);

  MatrixXd solutions;  ///< One column a shift.
  VectorXd residuals;  ///< Relative.

 private:
  const ConjugateGradients& run_;
  Index column_;
  VectorXd shifts_, zeta_, previous_zeta_;
  MatrixXd directions_;
};

}  // namespace ridgeback::engine
