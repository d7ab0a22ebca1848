#pragma once

// Validation errors have no refinement, so they are only as good as the spectrum, and rounding
// leaves ε√κ in that. But ridge is unchanged by a rotation of the terms. Rotated to the spectrum's
// own directions, in double-double, the terms are nearly orthogonal however their sizes differ, and
// Jacobi's method then gives their spectrum to every digit.

#include "solvers/direct/decomposition.hpp"

namespace ridgeback::engine {

/// Whether validation at α and above is done on the rotated terms.
bool needs_rotation(const Decomposition& decomposition, double alpha);

/// The same fit in the rotated terms, in the primal form and in the same units. It reads `rows`,
/// which need not be those that were fitted. The work is done once for a decomposition.
Decomposition rotated(const Decomposition& decomposition, const Rows& rows);

/// If rotation is needed at α, a decomposition to validate on in place of this one. It has the same
/// side, rows and units, but not the same terms.
std::optional<Decomposition> sharpened(const Decomposition& decomposition, double alpha);

/// The fit at the user's alphas from the rotated terms, which are well conditioned where refinement
/// on the given ones diverges.
Fit fit_rotated(const Decomposition& decomposition, const VectorXd& user_alphas);

/// The relative error that the rotated terms' span leaves at α.
double error_of_span(const Decomposition& decomposition, double alpha);

/// The relative error that the rotated terms' own spectrum leaves at α.
double error_of_rotated(const Decomposition& decomposition, double alpha);

/// Does now all that validation at α and above needs of the fitted rows. Afterwards the
/// decomposition reads real rows, even if it was fitted on rows that stand for a summary.
void prepare_for_other_rows(Decomposition& decomposition, double alpha);

}  // namespace ridgeback::engine
