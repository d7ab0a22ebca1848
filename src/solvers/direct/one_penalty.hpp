#pragma once

#include "solvers/direct/factors/cholesky.hpp"
#include "solvers/direct/factors/factor.hpp"

namespace ridgeback::engine {

/// Climbs from the cheapest method to the first that keeps the accuracy promise. The user's alphas,
/// one a target, are all the same. The rank is unknown if the answer did not depend on it.
Fit fit_one_penalty(System system, const VectorXd& user_alphas);

/// The fit from a factor whose system is known to have full rank, unless it fails its check.
std::optional<Fit> fit_at_full_rank(const System& system, const Cholesky& factor);

/// The triangular factor of the system's own A, if the rank decision dropped nothing.
std::optional<Factor> full_triangle(const System& system, const Factor& decision);
/// Least squares from that factor, which takes no spectrum, unless it fails its check.
std::optional<Fit> fit_from_triangle(const System& system, const Factor& factor);

/// Ridge at one penalty on terms that overlap by design, each of which that penalty holds. Their
/// rank is decided only if the fit fails its check.
Fit fit_overlapping_terms(System system, const VectorXd& user_alphas);

}  // namespace ridgeback::engine
