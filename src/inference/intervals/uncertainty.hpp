#pragma once

#include "ridgeback/uncertainty.hpp"
#include "solvers/direct/decomposition.hpp"

namespace ridgeback::stats {

using namespace engine;

/// Sets the fields that depend on the terms and the user's alpha, but not on a target.
void set_penalty(const Decomposition& decomposition, double alpha, Uncertainty& uncertainty);

/// A block of terms less the centre, on the host.
MatrixXd centred_terms(const Uncertainty& uncertainty, const MatrixView& terms);

/// The coordinates u of those rows, one in each column.
MatrixXd coordinates(const Uncertainty& uncertainty, const MatrixXd& centred, int threads = 1);

}  // namespace ridgeback::stats
