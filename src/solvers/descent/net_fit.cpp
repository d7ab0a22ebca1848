#include "solvers/descent/net_fit.hpp"

#include "linalg/threads.hpp"
#include "solvers/direct/solution.hpp"

namespace ridgeback::engine {

namespace {

void record(const NetProblem& problem, const PathRequest& request,
            const std::vector<PathPoint>& points, Convergence& convergence,
            Shortfalls& shortfalls) {
  const double variance = std::pow(problem.scaling().y.spreads[request.target], 2);
  const double tolerance = request.goal.tolerance;
  for (const PathPoint& point : points) {
    const double gap = point.optimality.gap * variance;
    convergence.steps.push_back(point.sweeps);
    convergence.reached.push_back(gap);
    // The objective is known only to ε‖u‖₁², so conditions that hold but for rounding prove no
    // more.
    const double blur = epsilon(float64) * std::pow(point.values.lpNorm<1>(), 2);
    const bool is_blurred =
        tolerance > 0 && std::min(point.optimality.gap, blur) > std::max(tolerance, 1e-8);
    shortfalls.add(point.optimality.meets(tolerance) && !is_blurred, point.sweeps, gap,
                   tolerance * variance);
  }
}

}  // namespace

std::vector<PathPoint> solve_and_record(const NetProblem& problem, const PathRequest& request,
                                        Convergence& convergence, Shortfalls& shortfalls) {
  const linalg::BlasThreads single(1);
  std::vector<PathPoint> points = problem.solve(request);
  record(problem, request, points, convergence, shortfalls);
  return points;
}

Fit fit_net(const Rows& rows, const NetProblem& problem,
            const std::function<PathRequest(Index target)>& request_for, bool promised) {
  MatrixXd theta(rows.terms, rows.targets);
  Convergence convergence;
  Shortfalls shortfalls = descent_shortfalls();
  double condition = 1;
  // A descent keeps to one thread, so the targets run side by side unless each is a long job, with
  // passes that share out and a large working set.
  const double cells = rows.sparse_entries ? 10 * double(*rows.sparse_entries)
                                           : double(rows.rows) * double(rows.terms);
  std::vector<std::vector<PathPoint>> solutions(rows.targets);
  const linalg::BlasThreads single(1);
  rows.backend->for_each(rows.targets, cells <= 2e7 ? rows.backend->workers() : 1,
                         [&](Index k, int) { solutions[k] = problem.solve(request_for(k)); });
  for (Index k = 0; k < rows.targets; ++k) {
    record(problem, request_for(k), solutions[k], convergence, shortfalls);
    const PathPoint& point = solutions[k][0];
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
