#include "solve/net_fit.hpp"

#include "fit/solution.hpp"
#include "linalg/threads.hpp"

namespace ridgeback::engine {

std::vector<PathPoint> solve_and_record(const NetProblem& problem, const PathRequest& request,
                                        Convergence& convergence, Shortfalls& shortfalls) {
  const linalg::BlasThreads single(1);
  std::vector<PathPoint> points = problem.solve(request);
  const double variance = std::pow(problem.scaling().y.spreads[request.target], 2);
  const double tolerance = request.goal.tolerance;
  for (const PathPoint& point : points) {
    const double gap = point.optimality.gap * variance;
    convergence.steps.push_back(point.sweeps);
    convergence.reached.push_back(gap);
    shortfalls.add(point.optimality.meets(tolerance), point.sweeps, gap, tolerance * variance);
  }
  return points;
}

Fit fit_net(const Rows& rows, const NetProblem& problem,
            const std::function<PathRequest(Index target)>& request_for, bool promised) {
  MatrixXd theta(rows.terms, rows.targets);
  Convergence convergence;
  Shortfalls shortfalls = descent_shortfalls();
  double condition = 1;
  for (Index k = 0; k < rows.targets; ++k) {
    const PathPoint point = solve_and_record(problem, request_for(k), convergence, shortfalls)[0];
    theta.col(k) = problem.scaling().to_user(point.dense(rows.terms), k);
    condition = std::max(condition, point.condition);
  }
  Fit fit = problem.scaling().fit(rows, theta, problem.method());
  fit.report.convergence = std::move(convergence);
  if (promised) {
    fit.report.accuracy_warning =
        accuracy_warning("the coefficients", std::min(gram_noise(float64) * condition, 1.0),
                         promise(rows.scalar).coefficients);
  }
  shortfalls.tell(fit.report);
  return fit;
}

}  // namespace ridgeback::engine
