#pragma once

// Coordinate descent on  ½‖b − Au‖² + Σⱼ (l1ⱼ|uⱼ| + ½ l2ⱼuⱼ²),  where A's columns have norm 1 or 0.

#include <functional>
#include <limits>
#include <vector>

#include "system/rows.hpp"

namespace ridgeback::engine {

/// The squared error at a point u, which it follows move by move. Below, r = b − Au.
class Loss {
 public:
  virtual ~Loss() = default;
  virtual void reset(const VectorXd& u) = 0;
  virtual void move(Index j, double step) = 0;
  /// aⱼᵀr
  [[nodiscard]] virtual double correlation(Index j) const = 0;
  /// ‖r‖², given the current point.
  [[nodiscard]] virtual double squared_residual(const VectorXd& u) const = 0;
  /// The entries that a move changes, about.
  [[nodiscard]] virtual double move_cost() const = 0;
  /// Whether reading a correlation is free.
  [[nodiscard]] virtual bool keeps_correlations() const { return false; }
  /// The multiplications that `solve` takes for so many columns; infinity if it is not on offer.
  [[nodiscard]] virtual double solve_cost(double /*columns*/) const {
    return std::numeric_limits<double>::infinity();
  }
  /// right ← (AᵀA + diag(ridge))⁻¹·right on some columns. Returns what solve_definite does.
  virtual double solve(const std::vector<Index>& /*columns*/, const VectorXd& /*ridge*/,
                       VectorXd& /*right*/) const {
    return 0;
  }
};

/// Solves in place, for a lower triangle that rounding may have left a little indefinite. Returns
/// a lower bound on the condition number after scaling, or 0 on failure.
double solve_definite(MatrixXd matrix, VectorXd& right);

/// How far a point is from the minimum.
struct Optimality {
  /// The duality gap, which bounds the excess of the objective. A coordinate without any penalty
  /// has no such bound, and adds its violation.
  double gap = 0;
  /// Whether the optimality conditions hold but for rounding.
  bool exact = false;

  [[nodiscard]] bool meets(double tolerance) const { return exact || gap < tolerance; }
};

struct NetPenalty {
  Eigen::ArrayXd l1, l2;
  bool positive = false;

  /// How hard a correlation pulls a coordinate away from 0.
  [[nodiscard]] double pull(double correlation) const {
    return positive ? std::max(correlation, 0.0) : std::abs(correlation);
  }
  [[nodiscard]] Optimality judge(const VectorXd& u, const VectorXd& correlations,
                                 double squared_residual) const;
};

struct DescentGoal {
  double tolerance = 0;
  int sweeps = 0;
  std::function<bool()> interrupted;
};

struct Descended {
  Optimality optimality;
  int sweeps = 0;
  /// A lower bound on the condition number of the last support that was factored.
  double condition = 1;
};

/// Improves u in place until the goal's tolerance is met or its sweeps are spent. A small problem
/// is taken on to its exact solution.
Descended descend(Loss& loss, const NetPenalty& penalty, const DescentGoal& goal, VectorXd& u);

}  // namespace ridgeback::engine
