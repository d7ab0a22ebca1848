#pragma once

// The dual form's eigenvectors, as leave-one-out and folds need them: with an entry for each row.

#include "solvers/direct/decomposition.hpp"

namespace ridgeback::engine {

/// The complete basis for all rows, undoing the reflection and the weights, for penalties from
/// `least_alpha` up. It is 0 in a row that the covariates alone fit exactly.
Array unreflected_basis(const Decomposition& decomposition, Scalar scalar, double least_alpha);

/// Rows that have next to no part in the weakest directions. A small α magnifies what rounding has
/// left there, so their leave-one-out errors have to come from refits. These are the worst, rising,
/// as far as that is affordable.
std::vector<Index> rows_to_refit(const Decomposition& decomposition, double alpha);

/// The relative error that rounding in that basis leaves in the other rows' scores at α.
double error_from_basis(const Decomposition& decomposition, double alpha);

/// The right singular vectors of the penalised terms, once the covariates are regressed out of
/// them. The covariates' rows are 0.
MatrixXd penalised_directions(const Decomposition& decomposition);

/// Leave-one-out for rows that the covariates alone fit exactly, such as a level's only row.
///
/// Such a row has no say in the penalised coefficients. Without it, the covariates take the least
/// norm that fits the others: with C their scaled columns and θ their coefficients, its error is
/// (C⁺ᵀθ)ᵢ/‖C⁺eᵢ‖².
class CovariateRows {
 public:
  CovariateRows(const Decomposition& whole, const std::vector<Index>& rows);

  /// As HighLeverage::at.
  [[nodiscard]] std::pair<MatrixXd, VectorXd> at(double alpha, Range targets) const;

 private:
  VectorXd eigenvalues_;
  MatrixXd projections_;
  /// What takes the covariates' own projections to the errors, and the other directions' z.
  MatrixXd of_own_, of_others_;
};

}  // namespace ridgeback::engine
