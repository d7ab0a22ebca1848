#include <algorithm>
#include <cmath>

#include "lab/population.hpp"
#include "lab/present.hpp"
#include "ridgeback/sgd.hpp"
#include "theory/shares.hpp"

namespace ridgeback::lab {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using namespace report;

const Objective textbook{.fit_intercept = false};

/// The iterates of plain conjugate gradients. Once they stop, the last one stands.
MatrixXd gradient_iterates(const Data& data, Index steps) {
  MatrixXd thetas = MatrixXd::Zero(data.x.cols, steps);
  const auto keep = [&](const Step& step) {
    thetas.rightCols(steps - step.number + 1).colwise() = step.coefficients.col(0);
  };
  std::ignore = fit(data, {.objective = textbook,
                           .penalty = Penalties::lambda({0}),
                           .execution = {.threads = 1},
                           .solver = Solver::conjugate_gradients,
                           .iteration = {0, static_cast<int>(steps), false, keep}});
  return thetas;
}

/// The averaged iterate of one pass, after each of the given numbers of rows.
MatrixXd stochastic_iterates(const Data& data, const std::vector<Index>& seen, double step) {
  MatrixXd thetas(data.x.cols, seen.size());
  SgdState state;
  for (Index k = 0; k < thetas.cols(); ++k) {
    const Index first = state.rows, count = seen[k] - first;
    partial_fit_sgd(state,
                    {data.x.dense().middle_rows(first, count), data.y.middle_rows(first, count)},
                    {textbook, step, false, 0, {.threads = 1}});
    thetas.col(k) = state.average;
  }
  return thetas;
}

/// n, n/2, n/4 and so on, rising.
std::vector<Index> halvings(Index n) {
  std::vector<Index> sizes;
  for (; n > 0 && sizes.size() < 7; n /= 2) sizes.insert(sizes.begin(), n);
  return sizes;
}

/// What the repeats measured.
struct Race {
  Estimate direct, condition, gradients, energy, energy_bound, stochastic;

  Race(const Population& population, const Settings& settings, const Result& result, Index steps,
       const std::vector<Index>& seen) {
    const Index size = 2 + 3 * steps + std::ssize(seen);
    const Estimate all = over_repeats(settings, result, size, [&](Index repeat) {
      const MatrixXd x = population.draw(repeat);
      const VectorXd y = draw_y(x, result.theta, result, repeat);
      const Path path({x, y}, textbook, {.threads = 1});
      const VectorXd solution = path.fit(Penalties::lambda({0})).model.coefficients.to_eigen();
      const VectorXd mu = path.eigenvalues();
      const double kappa = mu.size() > 0 ? mu.maxCoeff() / mu.minCoeff() : 1;
      const double rate = (std::sqrt(kappa) - 1) / (std::sqrt(kappa) + 1);
      const MatrixXd iterates = gradient_iterates({x, y}, steps);
      const double first = signal_of(x, solution).squaredNorm() / double(x.rows());
      const VectorXd left = theory::fixed_design_excess(x, iterates, solution);
      const double step = 1 / (4 * population.squared_radius());
      VectorXd values(size);
      values << population.excess(solution, result.theta), kappa,
          population.excess(iterates, result.theta), (left / (first > 0 ? first : 1)).cwiseSqrt(),
          2 * Eigen::pow(rate, ArrayXd::LinSpaced(steps, 1, double(steps))).matrix(),
          population.excess(stochastic_iterates({x, y}, seen, step), result.theta);
      return values;
    });
    direct = part_of(all, 0, 1);
    condition = part_of(all, 1, 1);
    gradients = part_of(all, 2, steps);
    energy = part_of(all, 2 + steps, steps);
    energy_bound = part_of(all, 2 + 2 * steps, steps);
    stochastic = part_of(all, 2 + 3 * steps, std::ssize(seen));
  }
};

std::string when_gradients_catch_up(const Race& race, const VectorXd& work) {
  for (Index k = 0; k < work.size(); ++k) {
    if (race.gradients.mean[k] > 1.1 * race.direct.mean[0]) continue;
    return join("Conjugate gradients come within 10% of that after ", counted(k + 1, "step"),
                ", a work of ", work[k], ".");
  }
  return join("After ", counted(work.size(), "step"), ", conjugate gradients are still at ",
              race.gradients.mean[work.size() - 1], ".");
}

void run_solvers(const Settings& settings, Result& result) {
  const Index n = result.x.rows(), steps = std::min<Index>(result.x.cols(), 200);
  check_work(result, result.repeats, 20 * steps);
  const Population population(settings, result, 1);
  const std::vector<Index> seen = halvings(n);
  const Race race(population, settings, result, steps, seen);

  // Work is in units of nd multiplications: one product of Φ with a vector.
  const double d = result.x.cols(), order = std::min<double>(n, d);
  const double direct_work = 1 + order / 2 + order * order * order / (6 * n * d);
  const VectorXd k = VectorXd::LinSpaced(steps, 1, double(steps)), rows = as_vector(seen);
  const VectorXd gradient_work = 1 + 2 * k.array(), stochastic_work = 2 * rows / double(n);
  const VectorXd bound =
      rows.unaryExpr([&](double m) { return population.sgd_bound(m, result.theta.norm()); });
  result.values = {{"direct_work", direct_work},
                   {"steps", k},
                   {"cg_work", gradient_work},
                   {"condition", race.condition.mean[0]},
                   {"cg_bound", race.energy_bound.mean},
                   {"rows", rows},
                   {"sgd_work", stochastic_work},
                   {"radius", std::sqrt(population.squared_radius())},
                   {"sgd_bound", bound}};
  record(result, "simulated_direct", race.direct);
  record(result, "simulated_cg", race.gradients);
  record(result, "simulated_cg_error", race.energy);
  record(result, "simulated_sgd", race.stochastic);

  const Index last = rows.size() - 1;
  TextTable table{.header = {"method", "work", "excess risk ± s.e."}};
  for (const Index i : spread(rows.size(), 3)) {
    table.rows.push_back({"SGD, " + counted(seen[i], "row"), number(stochastic_work[i]),
                          with_error(race.stochastic, i)});
  }
  for (const Index i : spread(steps, 5)) {
    table.rows.push_back({"conjugate gradients, " + counted(i + 1, "step"),
                          number(gradient_work[i]), with_error(race.gradients, i)});
  }
  table.rows.push_back({"direct solve", number(direct_work), with_error(race.direct, 0)});

  result.section = {
      .subtitle =
          "Least squares on n rows drawn from the design. Work counts multiplications, in "
          "units of nd.",
      .findings = {join("The direct solve has an excess risk of ", race.direct.mean[0],
                        " for a work of ", direct_work, "."),
                   when_gradients_catch_up(race, gradient_work),
                   join("One pass of SGD reaches ", race.stochastic.mean[last],
                        " for a work of 2; its bound is ", bound[last], "."),
                   join("The condition number κ averages ", race.condition.mean[0], ". After ",
                        counted(steps, "step"), " conjugate gradients leave ",
                        race.energy.mean[steps - 1], " of the first error; the bound is ",
                        race.energy_bound.mean[steps - 1], ".")},
      .charts = {{.name = "solvers",
                  .title = "Error against work",
                  .caption = "SGD has a rough answer before the others have begun. No method gains "
                             "by solving more exactly than the noise allows.",
                  .x = {"work, in units of nd (log scale)", Axis::Kind::log},
                  .y = {"excess risk (log scale)", Axis::Kind::log},
                  .series = {{"SGD's bound", Mark::dashed, palette::green, stochastic_work, bound},
                             dots("averaged SGD", palette::green, stochastic_work, race.stochastic),
                             dots("conjugate gradients", palette::blue, gradient_work,
                                  race.gradients),
                             dots("direct solve", palette::vermilion, stats::only(direct_work),
                                  race.direct)},
                  .horizontals = {{"σ²d/n", result.sigma * result.sigma * d / n}}},
                 {.name = "conjugate-gradients",
                  .title = "Conjugate gradients beside their rate",
                  .caption = "The distance to least squares in the energy norm, as a share of the "
                             "first. The bound knows only the ends of the spectrum.",
                  .x = {"steps k", Axis::Kind::count},
                  .y = {"error left (log scale)", Axis::Kind::log},
                  .series = {{"2((√κ−1)/(√κ+1))ᵏ", Mark::dashed, palette::blue, k,
                              race.energy_bound.mean},
                             dots("simulated", palette::blue, k, race.energy)}}},
      .table = table,
      .notes = {
          "A direct solve forms ΦᵀΦ in nd²/2 multiplications and factors it in d³/6. A step "
          "of conjugate gradients takes 2nd, and a row of SGD 2d.",
          "After k steps, conjugate gradients have the least error in the norm of Σ̂ that a "
          "polynomial of degree k in Σ̂ allows. Chebyshev's polynomial on the spectrum's "
          "range gives the rate, and in exact arithmetic d steps end the work.",
          "SGD sees each row once, so each gradient is an unbiased one of the risk itself. "
          "With the step 1/(4R²), where ‖φ‖ ≤ R, the mean of its iterates after n rows has an "
          "excess risk of at most (4/n)(σ√d + R‖θ*‖)², whatever κ is."}};
}

}  // namespace

const Experiment solvers{"solvers",
                         "Three ways to solve",
                         "error against work for the direct solve, conjugate gradients and SGD",
                         {.n = 4000, .d = 40, .sigma = 1, .repeats = 30},
                         {.penalties = false},
                         run_solvers};

}  // namespace ridgeback::lab
