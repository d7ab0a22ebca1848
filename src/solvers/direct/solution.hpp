#pragma once

#include "solvers/direct/refine.hpp"

namespace ridgeback::engine {

/// A first solution of a system, and what is known of its quality.
struct Estimate {
  Array z;          ///< order × targets
  VectorXd alphas;  ///< In the engine's units, one a target.
  double error = 0;
  double condition = 1;
  Preconditioner solve;
  std::string method;
  /// The coefficients are of rotated terms, and their rounding would grow on the way back.
  bool stays_double = false;
};

/// Checks the estimate, refines it as far as the accuracy promise needs, states it in the user's
/// units and checks the result. The report has a warning if that falls short, and the caller may
/// then try a more careful route.
Fit finish(const System& system, Estimate estimate, Index rank);

/// The fit, unless it falls short of the promise.
inline std::optional<Fit> if_sound(Fit fit) {
  return fit.report.accuracy_warning.empty() ? std::optional(std::move(fit)) : std::nullopt;
}

/// All of a fit but its coefficients, intercepts and penalties.
Fit outline(const System& system, std::string method, Index rank);
/// Sets the coefficients and intercepts in the user's units. `theta`, in the engine's, is consumed.
void convert(const System& system, const Array& theta, Scalar scalar, Model& model);

/// Says that `what` fall short of the promise; empty if they do not.
std::string accuracy_warning(const char* what, double error, double promised);

/// For the dual form: the coefficients A·z, times the terms' metric if `in_units`.
Array terms_from_rows(const System& system, const MatrixView& z, bool in_units);

/// The user's alphas for the penalties. Throws InvalidInput unless all are finite and not negative.
VectorXd user_alphas(const Rows& rows, const Penalties& penalties);
/// The same, one for each target.
VectorXd alphas_by_target(const Rows& rows, const Penalties& penalties);
/// Records the penalties in a model or curve, keeping the user's own numbers to the last bit.
void state_penalties(const Rows& rows, const Penalties& penalties, Index count, VectorXd& lambdas,
                     VectorXd& alphas);

}  // namespace ridgeback::engine
