#include "solvers/cg/iterative_ridge.hpp"

#include <cmath>
#include <random>

#include "solvers/cg/krylov.hpp"
#include "solvers/direct/solution.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::ArrayXd;

/// The normal equations S(AᵀA + D)S·z = S·Aᵀb with u = S·z. Each column has its own diagonal
/// matrices: the preconditioner S and the penalty D.
struct Equations {
  Equations(const ScaledDesign& design, Index count)
      : design(design), scales(design.rows.terms, count), diagonal(design.rows.terms, count) {}

  /// Jacobi's preconditioner, or the penalty's own metric, in which D is λI and the iterates stay
  /// in the span of the rows: the solution is then of least norm.
  void set(Index column, double lambda, bool jacobi) {
    const Scaling& scaling = design.scaling;
    const ArrayXd penalties = scaling.ridge_diagonal(lambda);
    const ArrayXd sizes = jacobi ? ArrayXd((1 + penalties).sqrt())
                                 : ArrayXd(scaling.penalty_scales * scaling.factors.sqrt());
    scales.col(column) = (scaling.x.inverse_spreads.array() > 0).select(sizes.inverse(), 0);
    if (const double largest = scales.col(column).maxCoeff(); largest > 0) {
      scales.col(column) /= largest;
    }
    diagonal.col(column) = penalties * scales.col(column).array() * scales.col(column).array();
  }

  [[nodiscard]] RowMatrix operator()(const RowMatrix& z) const {
    return scales.cwiseProduct(design.gram_times(scales.cwiseProduct(z))) +
           diagonal.cwiseProduct(z);
  }

  /// The penalty's lower bound on the eigenvalues.
  [[nodiscard]] double floor(Index column) const {
    return (scales.col(column).array() > 0).select(diagonal.col(column), 1).minCoeff();
  }

  [[nodiscard]] ConjugateGradients start(Index first_target) const {
    const RowMatrix right = design.transposed_times(design.targets({first_target, scales.cols()}));
    return {std::cref(*this), scales.cwiseProduct(right), design.noise()};
  }

  const ScaledDesign& design;
  RowMatrix scales, diagonal;
};

/// Whether the columns are independent: only then do the normal equations give back a vector
/// without structure from its image.
bool recovers_a_probe(const ScaledDesign& design, int steps) {
  Equations equations(design, 1);
  equations.set(0, 0, true);
  std::minstd_rand bits;  // NOLINT(bugprone-random-generator-seed)
  RowMatrix probe = equations.scales;
  for (double& entry : probe.reshaped()) entry *= std::sin(static_cast<double>(bits() % 65536));
  ConjugateGradients run(std::cref(equations), equations(probe), design.noise());
  for (int step = 0; step < steps && run.running(); ++step) {
    run.step();
    if ((run.solution - probe).norm() < 1e-5) return true;
  }
  return false;
}

/// Chooses the preconditioner. Jacobi's moves the iterates along any null space, and only the
/// penalty brings them back; so it needs tall data, and a penalty that shows or no null space.
class Preconditioning {
 public:
  Preconditioning(const ScaledDesign& design, const Iteration& iteration, bool to_promise)
      : design_(design),
        steps_(iteration.max_steps.value_or(default_steps)),
        least_floor_(to_promise ? 1e-9 : 0),
        allowed_(iteration.precondition &&
                 design.rows.positive_rows >
                     (design.scaling.x.inverse_spreads.array() > 0).count()) {}

  /// Returns a ceiling for the least eigenvalue. Under it, the residual has to fall so far that a
  /// direction held by the penalty alone cannot have stayed unseen.
  double set(Equations& equations, Index column, double lambda) {
    constexpr double none = std::numeric_limits<double>::infinity();
    if (allowed_) {
      equations.set(column, lambda, true);
      if (const double floor = equations.floor(column); floor > least_floor_) return 1e6 * floor;
      if (!independent_) independent_ = recovers_a_probe(design_, steps_);
      if (*independent_) return none;
    }
    equations.set(column, lambda, false);
    return none;
  }

 private:
  const ScaledDesign& design_;
  int steps_;
  double least_floor_;
  bool allowed_;
  std::optional<bool> independent_;
};

Step state_of(const Equations& equations, const ConjugateGradients& run, Index first, int number) {
  const Scaling& scaling = equations.design.scaling;
  const Index count = run.solution.cols();
  Step step{number, first, equations.scales.cwiseProduct(run.solution), VectorXd(count),
            VectorXd(count)};
  for (Index k = 0; k < count; ++k) {
    step.coefficients.col(k) = scaling.to_user(step.coefficients.col(k), first + k);
    step.intercepts[k] = scaling.intercept(step.coefficients.col(k), first + k);
    step.residuals[k] = run.relative_residual(k);
  }
  return step;
}

/// A true residual is allowed this many times the rounding that stops the recurrence.
constexpr double rounding_margin = 100;

}  // namespace

Fit ridge_by_gradients(const ScaledDesign& design, const VectorXd& lambdas,
                       const Iteration& iteration, bool to_promise, bool has_fallback) {
  const Rows& rows = design.rows;
  const int allowed = iteration.max_steps.value_or(default_steps);
  const double promised = promise(rows.scalar).coefficients;
  const Index batch = std::clamp<Index>((Index{1} << 24) / (rows.rows + rows.terms), 1, 64);
  Preconditioning preconditioning(design, iteration, to_promise);
  MatrixXd theta = MatrixXd::Zero(rows.terms, rows.targets);
  Convergence convergence;
  Shortfalls shortfalls = gradient_shortfalls();
  double worst_error = 0;
  for (Index first = 0; first < rows.targets; first += batch) {
    const Index count = std::min(batch, rows.targets - first);
    Equations equations(design, count);
    VectorXd ceilings(count);
    for (Index k = 0; k < count; ++k) {
      ceilings[k] = preconditioning.set(equations, k, lambdas[first + k]);
    }
    ConjugateGradients run = equations.start(first);
    // The relative residual at which a column may stop.
    const auto wanted = [&](Index k) {
      const double error = to_promise ? run.relative_error(k, ceilings[k]) : 0;
      return error > 0 ? run.relative_residual(k) * promised / error : iteration.tolerance;
    };
    bool hopeless = false;
    for (int step = 1; step <= allowed && run.running() && !hopeless; ++step) {
      run.step();
      if (iteration.observer) iteration.observer(state_of(equations, run, first, step));
      for (Index k = 0; k < count; ++k) {
        if (!run.running(k)) continue;
        if (run.relative_residual(k) <= wanted(k) / (to_promise ? 4 : 1.01)) run.stop(k);
        // A quarter of the steps should bring a fifth of the digits.
        hopeless |= has_fallback && step == allowed / 4 &&
                    run.relative_residual(k) > std::pow(promised, 0.2);
      }
    }
    std::vector<bool> stopped(count);
    for (Index k = 0; k < count; ++k) stopped[k] = !run.running(k);
    run.finish();
    theta.middleCols(first, count) = state_of(equations, run, first, 0).coefficients;
    for (Index k = 0; k < count; ++k) {
      const int steps = static_cast<int>(run.lengths[k].size());
      const double reached = run.relative_residual(k);
      const bool at_rounding = stopped[k] && reached <= rounding_margin * run.rounding(k);
      shortfalls.add(reached <= wanted(k) || at_rounding, steps, reached, wanted(k));
      convergence.steps.push_back(steps);
      convergence.reached.push_back(reached);
      if (to_promise) {
        worst_error = std::max({worst_error, run.relative_error(k, 1e300), design.noise()});
      }
    }
    if (has_fallback && !shortfalls.warning().empty()) break;
  }
  Fit fit = design.scaling.fit(rows, theta, "cg");
  fit.report.convergence = std::move(convergence);
  fit.report.accuracy_warning =
      accuracy_warning("the coefficients", std::min(worst_error, 1.0), promised);
  shortfalls.tell(fit.report);
  return fit;
}

RowMatrix ridge_grid(const ScaledDesign& design, Index target, const VectorXd& lambdas,
                     const Iteration& iteration, Shortfalls& shortfalls) {
  // Only in the penalty's own metric do the systems differ by multiples of the identity.
  Equations equations(design, 1);
  equations.set(0, 1, false);
  const double shift_per_lambda = equations.diagonal.maxCoeff();
  const double least = lambdas.minCoeff();
  equations.set(0, least, false);
  ConjugateGradients run = equations.start(target);
  ShiftedSolutions shifted(run, 0, (lambdas.array() - least) * shift_per_lambda);
  const int allowed = iteration.max_steps.value_or(default_steps);
  int steps = 0;
  while (steps < allowed && run.running() && shifted.residuals.maxCoeff() > iteration.tolerance) {
    run.step();
    if (std::ssize(run.lengths[0]) > steps++) shifted.follow(iteration.tolerance);
  }
  const double reached = shifted.residuals.maxCoeff();
  shortfalls.add(reached <= std::max(iteration.tolerance, run.rounding(0)), steps, reached,
                 iteration.tolerance);
  return equations.scales.col(0).asDiagonal() * shifted.solutions;
}

}  // namespace ridgeback::engine
