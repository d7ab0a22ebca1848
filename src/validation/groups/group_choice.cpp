#include "validation/groups/group_choice.hpp"

#include <cmath>
#include <numeric>

namespace ridgeback::engine {
namespace {

/// Records a climb as the proportions at `place`, which its targets take.
void record(const GroupedSystem& problem, const GroupPenalties& found,
            std::span<const Index> targets, Index place, GroupChoice& choice) {
  choice.proportions[place] = found.alphas.cwiseInverse();
  const Eigen::ArrayXd misfits = found.noise * problem.free_rows,
                       squares = problem.squares(targets);
  // The log evidence is −m/2 times the sum of log(score/squares), over the targets that vary.
  const double rise = -2 * found.log_evidence / problem.free_rows -
                      (squares > 0).select((misfits / squares).log(), 0).sum();
  choice.scores(targets) =
      misfits * std::exp(rise / double(std::max<Index>((squares > 0).count(), 1)));
  for (const Index k : targets) {
    choice.which[k] = place;
    choice.degrees_of_freedom.col(k) = found.degrees_of_freedom;
  }
}

}  // namespace

GroupChoice choose_groups(const GroupedSystem& problem, bool per_target,
                          const Execution& execution) {
  const Backend& backend = problem.backend();
  const Index count = problem.squares.size(), groups = problem.moments.rows();

  // A climb takes about as long as two candidates, and its fit on wide data a pass over the terms.
  const Index candidates = std::clamp<Index>(8 * groups, 32, 256);
  const auto order = double(problem.kernels->order()), terms = double(problem.system.rows.terms);
  const double climb = 20 * order * order * order + 100 * order * terms + 1e6;
  if (per_target && count > candidates && climb * double(count) > 2e10 && order > 0)
    return choose_among_candidates(problem, candidates);

  std::vector<Index> targets(count);
  std::iota(targets.begin(), targets.end(), 0);
  const GroupSearch threaded{
      .execution = {.threads = backend.workers(), .interrupted = execution.interrupted}};
  const Index climbs = per_target ? count : 1;
  GroupChoice choice{std::vector<VectorXd>(climbs), std::vector<Index>(count),
                     VectorXd::Ones(count), MatrixXd(groups, count), VectorXd(count)};
  Eigen::ArrayXi cut_off(climbs);
  const int workers = workers_for(problem, climbs);
  backend.for_each(climbs, workers, [&](Index k, int) {
    const auto some = std::span(targets).subspan(k, count / climbs);
    const GroupPenalties found =
        problem.tune(some, workers == 1 ? threaded : GroupSearch{.execution = {.threads = 1}});
    record(problem, found, some, k, choice);
    cut_off[k] = found.converged ? 0 : 1;
  });
  choice.unsettled = cut_off.sum();
  return choice;
}

int workers_for(const GroupedSystem& problem, Index tasks) {
  const Index order = problem.system.order();
  const Index room = (Index{1} << 24) / (order * order);
  const int workers = problem.backend().workers();
  const Index together = std::min<Index>(tasks, workers);
  return (2 * tasks > workers || order < 1000) && room >= together ? static_cast<int>(together) : 1;
}

}  // namespace ridgeback::engine
