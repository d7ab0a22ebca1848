#include "solvers/descent/descent.hpp"

#include <cmath>

#include "linalg/blas.hpp"
#include "linalg/threads.hpp"
#include "system/planner.hpp"

namespace ridgeback::engine {

Optimality NetPenalty::judge(const VectorXd& u, const VectorXd& correlations,
                             double squared_residual) const {
  // There are two dual points. One is the residual of the equivalent lasso, with the ridge part as
  // further rows, shrunk by s until it is feasible. The other, given a ridge part, is r itself.
  double shrink = 1, absolute = 0, aligned = 0, squares = squared_residual;
  double ridge_gap = 0, unpenalised = 0, worst = 0;
  for (Index j = 0; j < u.size(); ++j) {
    const double slope = correlations[j] - l2[j] * u[j];
    const double excess = std::max(pull(slope) - l1[j], 0.0);
    if (u[j] == 0 && excess == 0) continue;
    const double violation = u[j] == 0 ? excess : std::abs(slope - std::copysign(l1[j], u[j]));
    worst = std::max(worst, violation);
    if (l1[j] == 0 && l2[j] == 0) {
      unpenalised += violation;
      continue;
    }
    if (excess > 0) shrink = std::min(shrink, l1[j] / pull(slope));
    absolute += l1[j] * std::abs(u[j]);
    aligned += slope * u[j];
    squares += l2[j] * u[j] * u[j];
    const double beyond = std::max(pull(correlations[j]) - l1[j], 0.0);
    ridge_gap += l1[j] * std::abs(u[j]) + (l2[j] * u[j] / 2 - correlations[j]) * u[j] +
                 (beyond > 0 ? beyond * beyond / (2 * l2[j]) : 0);
  }
  const double lasso_gap = std::pow(1 - shrink, 2) * squares / 2 + absolute - shrink * aligned;
  return {std::max(std::min(lasso_gap, ridge_gap), 0.0) + unpenalised,
          worst <= 32 * epsilon(float64) * (1 + u.lpNorm<1>())};
}

double solve_definite(MatrixXd matrix, VectorXd& right) {
  const VectorXd scales = matrix.diagonal().cwiseSqrt().cwiseInverse();
  for (Index j = 0, below = matrix.rows(); below > 0; ++j, --below)
    matrix.col(j).tail(below).array() *= scales[j] * scales.tail(below).array();
  matrix.diagonal().array() += 16 * epsilon(float64) * double(matrix.rows());
  if (!linalg::plain_backend(Device::cpu).cholesky(matrix) || !matrix.diagonal().allFinite())
    return 0;
  right.array() *= scales.array();
  for (const bool transpose : {false, true}) linalg::blas::solve_lower(matrix, transpose, right);
  right.array() *= scales.array();
  return std::pow(matrix.diagonal().minCoeff(), -2);
}

namespace {

/// Sweeps, with two kinds of leap between them, each kept only if it lowers the objective.
class Descent {
 public:
  Descent(Loss& loss, const NetPenalty& penalty, VectorXd& u)
      : loss_(loss), penalty_(penalty), u_(u), correlations_(u.size()) {
    loss.reset(u);
  }

  /// Minimises over each coordinate in turn.
  void sweep() {
    for (Index j = 0; j < u_.size(); ++j) {
      const double target = u_[j] + loss_.correlation(j);
      const double size = std::max(penalty_.pull(target) - penalty_.l1[j], 0.0);
      const double next = size > 0 ? std::copysign(size, target) / (1 + penalty_.l2[j]) : 0;
      if (next == u_[j]) continue;
      loss_.move(j, next - u_[j]);
      u_[j] = next;
      credit_ += loss_.move_cost();
    }
    history_.push_back(u_);
  }

  Optimality judge() {
    read_correlations();
    return penalty_.judge(u_, correlations_, loss_.squared_residual(u_));
  }

  [[nodiscard]] bool is_small() const { return newton_cost() <= free_work; }
  [[nodiscard]] bool may_leap() const {
    return std::ssize(history_) > depth || newton_cost() <= credit_ + free_work;
  }

  /// The correlations must be current.
  void leap() {
    if (newton_cost() <= credit_ + free_work) {
      // Each step that stops at a face drops a coordinate, so this ends.
      do {
        credit_ = std::max(credit_ - newton_cost(), 0.0);
      } while (newton_step() && newton_cost() <= credit_ + free_work);
    } else {
      extrapolate();
    }
    history_.assign(1, u_);
  }

  double condition = 1;

 private:
  static constexpr Index depth = 5;
  static constexpr double free_work = 5e4;

  void read_correlations() {
    for (Index j = 0; j < u_.size(); ++j) correlations_[j] = loss_.correlation(j);
  }

  /// In the units of a move's cost, which is bound by memory where a factorisation is not.
  [[nodiscard]] double newton_cost() const {
    const auto support = static_cast<double>((u_.array() != 0).count());
    return loss_.solve_cost(support) / 6 + 8 * support * std::min(support, loss_.move_cost());
  }

  /// Moves there if that is lower. The change of a quadratic follows from its slopes at both ends,
  /// without the cancellation of two values.
  bool try_point(const VectorXd& point) {
    const VectorXd before = correlations_;
    loss_.reset(point);
    read_correlations();
    const Eigen::ArrayXd from = u_, to = point;
    const double change =
        ((to - from) * (penalty_.l2 * (to + from) - (before + correlations_).array()) / 2 +
         penalty_.l1 * (to.abs() - from.abs()))
            .sum();
    if (change < 0) {
      u_ = point;
      return true;
    }
    loss_.reset(u_);
    correlations_ = before;
    return false;
  }

  /// The point, with 0 wherever its sign is not the current one.
  [[nodiscard]] VectorXd within_orthant(const VectorXd& point) const {
    return (point.array() * u_.array() > 0).select(point, 0);
  }

  /// With the signs held, the objective is a quadratic on the support. Heads for its minimum, and
  /// returns whether a coordinate reached 0 on the way.
  bool newton_step() {
    std::vector<Index> support;
    for (Index j = 0; j < u_.size(); ++j) {
      if (u_[j] != 0) support.push_back(j);
    }
    if (support.empty()) return false;
    const Eigen::ArrayXd from = u_(support);
    VectorXd step = correlations_(support).array() - penalty_.l2(support) * from -
                    penalty_.l1(support) * from.sign();
    const double pivot_ratio = loss_.solve(support, penalty_.l2(support), step);
    if (pivot_ratio == 0) return false;
    condition = pivot_ratio;
    const auto point_at = [&](double length) {
      VectorXd point = u_;
      point(support) += length * step;
      return point;
    };
    Index first = 0;
    const Eigen::ArrayXd crossings = (from * step.array() < 0).select(-from / step.array(), 2);
    const double reach = crossings.minCoeff(&first);
    if (try_point(within_orthant(point_at(1))) || reach >= 1) return reach < 1;
    VectorXd face = within_orthant(point_at(reach));
    face[support[first]] = 0;
    return try_point(face);
  }

  /// Anderson's extrapolation: the affine combination of the last sweeps' ends whose steps most
  /// nearly cancel.
  void extrapolate() {
    MatrixXd steps(u_.size(), depth);
    const auto ends = history_.end() - depth;
    for (Index k = 0; k < depth; ++k) steps.col(k) = ends[k] - ends[k - 1];
    VectorXd shares = VectorXd::Ones(depth);
    if (solve_definite(steps.transpose().lazyProduct(steps), shares) == 0) return;
    VectorXd point = VectorXd::Zero(u_.size());
    for (Index k = 0; k < depth; ++k) point += shares[k] / shares.sum() * ends[k];
    try_point(within_orthant(point));
  }

  Loss& loss_;
  const NetPenalty& penalty_;
  VectorXd& u_;
  VectorXd correlations_;
  std::vector<VectorXd> history_;
  double credit_ = 0;  // The sweeps' work that no factorisation has yet matched.
};

}  // namespace

Descended descend(Loss& loss, const NetPenalty& penalty, const DescentGoal& goal, VectorXd& u) {
  constexpr int polishing_sweeps = 20;
  Descent descent(loss, penalty, u);
  Descended result;
  int polished = 0;
  const auto is_done = [&] {
    result.optimality = descent.judge();
    if (result.optimality.exact) return true;
    return result.optimality.meets(goal.tolerance) &&
           (!descent.is_small() || ++polished > polishing_sweeps);
  };
  // Where correlations are not kept, judging costs as much as a sweep.
  const bool judges_each_sweep = loss.keeps_correlations();
  const linalg::BlasThreads single(1);
  for (bool done = false; !done;) {
    linalg::poll(goal.interrupted);
    descent.sweep();
    const bool last = ++result.sweeps >= goal.sweeps;
    const bool leaps = !last && descent.may_leap();
    if (last || leaps || judges_each_sweep || result.sweeps == 1) done = is_done() || last;
    if (done || !leaps) continue;
    descent.leap();
    done = is_done();
  }
  result.condition = descent.condition;
  return result;
}

}  // namespace ridgeback::engine
