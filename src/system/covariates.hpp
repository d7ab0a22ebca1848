#pragma once

// Covariates are terms without a penalty. Their directions lead the spectrum, with eigenvalues so
// far above the others' that no penalty shrinks them; the rest is found with them projected out.

#include "system/rows.hpp"

namespace ridgeback::engine {

class System;

/// How much larger a covariate's metric is than any other term's.
constexpr double covariate_metric = 0x1p60;

/// In the dual form, covariates stay out of A, and are fitted to what the other terms leave.
struct Covariates {
  Covariates() = default;
  Covariates(const System& system, const std::vector<Index>& terms);

  /// Removes from rows of A their part in the covariates' span.
  void project_out(const Backend& backend, const linalg::Output& block) const;
  /// Fills in the covariates' rows of the coefficients, which are in the engine's units.
  void complete(const Backend& backend, const linalg::Output& theta) const;
  /// The span's basis, continued to other rows: rows × the span's dimension.
  [[nodiscard]] Array continued(const System& system, const Rows& rows) const;

  Array span;      ///< Q, orthonormal: order × its dimension. Empty without covariates.
  Array solver;    ///< The coefficients that give each column of Q: terms × dimension.
  Array overlaps;  ///< XᵀQ
  Array targets;   ///< QᵀY
  /// Of their columns, each of norm 1, or 0 without any. Rounding is this much larger in Q.
  double condition = 0;
};

/// The eigensystem of RᵀR in the terms' metric, in the primal form. Returns how many directions
/// belong to the covariates; nothing if the others are too far apart for an eigensolver.
std::optional<Index> split_spectrum(const System& system, const MatrixXd& r, VectorXd& values,
                                    MatrixXd& vectors);

/// In the dual form, moves the covariates' span from among the null directions to the front.
void lead_with_covariates(const System& system, Index rank, VectorXd& values, Array& vectors);

}  // namespace ridgeback::engine
