#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ridgeback/array.hpp"

namespace ridgeback {

enum class Solver {
  /// The fastest that keeps the accuracy promise, whatever Iteration::tolerance is.
  automatic,
  direct,               ///< Factor a Gram matrix.
  conjugate_gradients,  ///< Iterate until Iteration::tolerance is met.
};

/// The state after a step of conjugate gradients. Targets are solved in batches, one after another.
struct Step {
  int number = 0;  ///< From 1 in each batch.
  Index first_target = 0;
  Eigen::MatrixXd coefficients;  ///< terms × the batch's targets, in the user's units.
  Eigen::VectorXd intercepts;
  Eigen::VectorXd residuals;  ///< Relative, as the tolerance is.
};

struct Iteration {
  /// Conjugate gradients stop when the residual of the preconditioned normal equations has fallen
  /// to this share of its start. The lasso stops when its duality gap is this share of y's
  /// variance.
  double tolerance = 1e-4;
  /// Steps, or sweeps over the coordinates, for each target and penalty. The default is 1,000 for
  /// the lasso and 10,000 for the rest.
  std::optional<int> max_steps;
  /// Let conjugate gradients scale the normal equations of tall data to a unit diagonal.
  bool precondition = true;
  /// Called on the calling thread after each step of conjugate gradients towards the model.
  std::function<void(const Step&)> observer;
};

/// How an iteration ended. The vectors have one entry a target, or a penalty along a path.
struct Convergence {
  /// If false, the report's warning says so, with what was reached.
  bool converged = true;
  std::vector<int> steps;
  /// The relative residual of conjugate gradients, or the duality gap of coordinate descent in
  /// y's units squared: half the objective is at most that far above its minimum.
  std::vector<double> reached;
};

}  // namespace ridgeback
