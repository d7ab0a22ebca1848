#pragma once

#include "solvers/direct/decomposition.hpp"
#include "validation/scores.hpp"

namespace ridgeback::engine {

/// A criterion at the user's alphas, in y's units squared. The curve's lambdas are left empty.
Curve validate(const Decomposition& decomposition, Criterion criterion, const VectorXd& alphas,
               Score score = Score::squared_error);

/// Leave-one-out's score over the given rows alone, at α in the engine's units.
Averages leave_rows_out(const Decomposition& decomposition, const VectorXd& alphas, Score score,
                        const std::vector<Index>& chosen);

/// GCV without the promise, to guide a search.
Curve rough_gcv(const Decomposition& decomposition, const VectorXd& alphas);

/// Empty if a criterion has the promised accuracy at all of the user's alphas.
std::string validation_warning(const Decomposition& decomposition, Criterion criterion,
                               const VectorXd& alphas);

/// Throws InvalidInput unless there is a row to hold out and another to fit.
void require_two_rows(const Rows& rows);

}  // namespace ridgeback::engine
