#pragma once

#include "system/columns.hpp"

namespace ridgeback::engine {

/// What an iteration on these rows reports, before it has run.
Report report_of(const Rows& rows, const char* method);

/// The coordinates in which iterations work. Terms and targets are centred and divided by their
/// spreads, and row i is multiplied by √(wᵢ/W), so that the design A and each target b have
/// columns of norm 1. Their coefficients u stand for θⱼ = uⱼ·(y's spread)/(term j's spread).
struct Scaling {
  /// Of the terms or the targets, in the user's units.
  struct Side {
    Side(Columns columns, double noise);
    Columns columns;
    VectorXd centres, spreads;
    VectorXd inverse_spreads;  ///< 0 for a column that is constant within the input's rounding.
  };

  Scaling(Columns terms, Columns targets, const Objective& objective, Scalar input,
          std::optional<Index> first_unscaled);

  /// θ for a target's u, and back.
  [[nodiscard]] VectorXd to_user(const VectorXd& u, Index target) const;
  [[nodiscard]] VectorXd from_user(const VectorXd& theta, Index target) const;
  [[nodiscard]] double intercept(const VectorXd& theta, Index target) const {
    return y.centres[target] - x.centres.dot(theta);
  }
  /// What a penalty λ Σ pⱼθⱼ² adds to the diagonal of AᵀA.
  [[nodiscard]] Eigen::ArrayXd ridge_diagonal(double lambda) const {
    return (lambda * factors * penalty_scales * penalty_scales).min(1e200);
  }
  /// A fit with these coefficients, terms × targets. The penalties are left to the caller.
  [[nodiscard]] Fit fit(const Rows& rows, const MatrixXd& theta, const char* method) const;

  Objective objective;
  Side x, y;
  /// The penalty is on penalty_scales[j]·uⱼ, times y's spread.
  Eigen::ArrayXd penalty_scales;
  Eigen::ArrayXd factors;  ///< pⱼ, which multiplies all of term j's penalty.
};

}  // namespace ridgeback::engine
