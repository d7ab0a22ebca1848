#pragma once

// Three ways to a fold's errors, all in the units of the decomposition and at its internal α.

#include "solvers/direct/basis_on_rows.hpp"
#include "validation/scorer.hpp"
#include "validation/scores.hpp"

namespace ridgeback::engine {

/// Predicts the test rows from a decomposition of the training rows. With `paired`, target k takes
/// alphas[k]. `errors`, if given, receives each row's.
ErrorSums errors_on_rows(const Decomposition& train, const Rows& test, const VectorXd& alphas,
                         linalg::Loss loss, bool paired = false, MatrixXd* errors = nullptr);

/// Σ we² from the test rows' centred summary, without reading them; absent if that would cancel.
std::optional<ErrorSums> errors_from_summary(const Decomposition& train, const System& test,
                                             const VectorXd& alphas);

/// The test rows' scores after leaving all of them out of a decomposition in the dual form, whose
/// unreflected basis is given. Their errors are (U·diag(g)·Uᵀ)⁻¹·U·diag(g)·c over those rows of U,
/// with g = 1/(e + α). Absent if that block is too ill-conditioned. With `by_squares`, only Σ we²
/// is found.
std::optional<Averages> scores_by_leaving_out(const Decomposition& all, const MatrixView& basis,
                                              const std::vector<Index>& test,
                                              const VectorXd& alphas, const Judged& judged,
                                              Score score, bool by_squares);

}  // namespace ridgeback::engine
