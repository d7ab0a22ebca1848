#pragma once

#include "solvers/direct/decomposition.hpp"
#include "validation/scorer.hpp"

namespace ridgeback::engine {

/// Leave-one-out's error sums at the given α, in the engine's units. With `set_aside`, rows
/// whose leverage calls for a refit at any α are listed there, rising, and count for nothing.
ErrorSums leave_one_out(const Decomposition& decomposition, const VectorXd& alphas,
                        std::vector<Index>* set_aside = nullptr);

/// Results for each row, in the engine's units.
struct RowErrors {
  MatrixXd errors;     ///< rows × (penalties · targets), or rows × targets if paired.
  MatrixXd leverages;  ///< rows × penalties
};

/// The same row by row, for the given rows of the system. With `paired`, target k takes alphas[k].
RowErrors leave_one_out_rows(const Decomposition& decomposition, const VectorXd& alphas,
                             bool paired, std::vector<Index> rows);

}  // namespace ridgeback::engine
