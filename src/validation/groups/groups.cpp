#include "ridgeback/groups.hpp"

#include "system/input.hpp"
#include "validation/criteria.hpp"
#include "validation/groups/group_choice.hpp"
#include "validation/groups/group_folds.hpp"

namespace ridgeback {
namespace {

using namespace engine;

void check(const Groups& groups, const Rows& rows) {
  if (rows.is_kernel) {
    throw InvalidInput("a kernel's terms cannot be grouped\nhint: use a feature map in its place");
  }
  if (std::ssize(groups.of_terms) != rows.terms) {
    throw InvalidInput("there are ", groups.of_terms.size(), " group labels for ", rows.terms,
                       " terms\nhint: give one for each");
  }
  for (Index j = 0; j < rows.terms; ++j) {
    if (groups.of_terms[j] >= 0 && groups.of_terms[j] < std::ssize(groups.names)) continue;
    throw InvalidInput("term ", j, " (counting from 0) is in group ", groups.of_terms[j], ", but ",
                       groups.names.size(), " groups are named\nhint: number them from 0");
  }
  require_two_rows(rows);
}

/// Fits the targets of each of the proportions together.
Fit fit_at(const GroupedSystem& problem, const GroupChoice& choice) {
  const System& system = problem.system;
  const Backend& backend = problem.backend();
  std::vector<std::vector<Index>> members(choice.proportions.size());
  for (Index k = 0; k < system.rows.targets; ++k) members[choice.which[k]].push_back(k);
  // Batches bound the memory, which is in double.
  const Index most =
      std::max<Index>((Index{1} << 23) / std::max(system.rows.terms, system.order()), 64);
  std::vector<std::vector<Index>> batches;
  for (const std::vector<Index>& all : members) {
    for (Index first = 0; first < std::ssize(all); first += most)
      batches.emplace_back(all.begin() + first,
                           all.begin() + std::min(first + most, std::ssize(all)));
  }

  Fit fit = outline(system, "cholesky", problem.rank);
  fit.model.coefficients =
      backend.matrix(system.rows.terms, system.rows.targets, system.rows.scalar);
  fit.model.intercepts.resize(system.rows.targets);
  std::vector<Report> reports(batches.size());
  backend.for_each(std::ssize(batches), workers_for(problem, std::ssize(batches)),
                   [&](Index b, int) {
                     const std::vector<Index>& targets = batches[b];
                     Fit part = problem.fit(targets, choice.proportions[choice.which[targets[0]]],
                                            choice.scales(targets).cwiseInverse());
                     for (Index k = 0; k < std::ssize(targets); ++k) {
                       backend.copy(part.model.coefficients.middle_cols(k, 1),
                                    fit.model.coefficients.middle_cols(targets[k], 1));
                     }
                     fit.model.intercepts(targets) = part.model.intercepts;
                     reports[b] = std::move(part.report);
                   });
  for (const Report& report : reports) {
    fit.report.refinement_steps = std::max(fit.report.refinement_steps, report.refinement_steps);
    if (report.method != "cholesky") fit.report.method = report.method;
    if (!report.accuracy_warning.empty()) fit.report.accuracy_warning = report.accuracy_warning;
  }
  return fit;
}

}  // namespace

GroupedFit fit_groups(const Data& data, const Groups& groups, const GroupOptions& options) {
  if (options.execution.device != Device::cpu) {
    throw InvalidInput("a penalty for each group is found on the processor only\n",
                       "hint: keep the data in the host's memory, and ask for the device cpu");
  }
  Objective objective = options.objective;
  objective.may_factor_coefficients = false;
  const Rows rows = checked_rows(data, objective, options.execution);
  check(groups, rows);
  if (!options.folds.splits.empty()) return fit_groups_on_folds(rows, objective, groups, options);
  const GroupedSystem problem(rows, objective, groups.of_terms, std::ssize(groups.names));
  const GroupChoice choice = choose_groups(problem, options.per_target, options.execution);

  GroupedFit result{fit_at(problem, choice)};
  Fit& fit = result.fit;
  MatrixXd alphas(groups.names.size(), rows.targets);
  for (Index k = 0; k < rows.targets; ++k) {
    alphas.col(k) = problem.system.alpha_unit /
                    (choice.scales[k] * choice.proportions[choice.which[k]].array());
  }
  fit.model.alphas = alphas.colwise().minCoeff();
  fit.model.lambdas = fit.model.alphas / fit.total_weight;
  fit.degrees_of_freedom = choice.degrees_of_freedom.colwise().sum().array() +
                           double(problem.unpenalised + Index{objective.fit_intercept});
  if (choice.unsettled > 0 && fit.report.accuracy_warning.empty()) {
    fit.report.accuracy_warning =
        "the evidence was still rising when " + std::to_string(choice.unsettled) +
        " search(es) for the groups' penalties ended; merge similar groups";
  }
  const Index columns = options.per_target ? rows.targets : 1;
  result.grouped = {fit.model, groups, alphas.leftCols(columns),
                    choice.degrees_of_freedom.leftCols(columns)};
  result.scores = choice.scores.cwiseProduct(problem.system.y.unit.cwiseAbs2()) / rows.total_weight;
  result.joint_score = Curve{.criterion = Criterion::evidence, .scores = result.scores.transpose()}
                           .joint_scores()[0];
  return result;
}

}  // namespace ridgeback
