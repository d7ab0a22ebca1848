#pragma once

#include "solvers/descent/descent.hpp"
#include "solvers/scaling.hpp"

namespace ridgeback::engine {

/// The penalty l1‖θ‖₁ + l2‖θ‖²/2, beside half the mean squared error.
struct Strength {
  double l1 = 0;
  double l2 = 0;
};

/// Solutions wanted for one target.
struct PathRequest {
  Index target = 0;
  std::vector<Strength> strengths;  ///< Falling.
  bool positive = false;
  DescentGoal goal;  ///< For each strength.
  VectorXd start;    ///< In the user's units; empty for zeros.

  [[nodiscard]] NetPenalty penalty(const Scaling& scaling, Index point) const;
  [[nodiscard]] VectorXd scaled_start(const Scaling& scaling) const;
  /// Where to start on a point, given the solutions at the two before it. Between its kinks the
  /// lasso's path is a straight line.
  [[nodiscard]] VectorXd predict(Index point, const VectorXd& earlier, const VectorXd& last) const;
};

/// A solution u, of which only the non-zero entries are kept.
struct PathPoint : Descended {
  PathPoint(const Descended& how, const VectorXd& u);
  [[nodiscard]] VectorXd dense(Index terms) const;

  std::vector<Index> support;
  VectorXd values;
};

/// Rows, made ready for the elastic net at any penalty.
class NetProblem {
 public:
  virtual ~NetProblem() = default;
  [[nodiscard]] virtual const Scaling& scaling() const = 0;
  /// Aᵀ(b − Au), where an empty u stands for 0.
  [[nodiscard]] virtual VectorXd correlations(Index target, const VectorXd& u) const = 0;
  [[nodiscard]] virtual std::vector<PathPoint> solve(const PathRequest& request) const = 0;
  [[nodiscard]] virtual const char* method() const = 0;
};

/// For wide or sparse data: descends on a growing set of terms, and checks the rest on the rows.
std::unique_ptr<NetProblem> working_set_problem(const Rows& rows, const Objective& objective);

}  // namespace ridgeback::engine
