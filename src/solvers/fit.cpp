// The driver, which chooses among iteration, tuning and a direct solve.

#include "ridgeback/fit.hpp"

#include "solvers/direct/decomposition.hpp"
#include "solvers/direct/one_penalty.hpp"
#include "solvers/gaps.hpp"
#include "solvers/iterate.hpp"
#include "system/input.hpp"
#include "validation/copies.hpp"
#include "validation/tuning.hpp"

namespace ridgeback {

using namespace engine;

namespace {

Fit fit_as_given(const Data& data, const Options& options) {
  const Rows rows = checked_rows(data, options.objective, options.execution);
  if (std::optional<Fit> iterated = fit_by_iteration(rows, options)) return *std::move(iterated);
  if (options.penalty.values.empty()) return tune(rows, options.objective, options.tuning);
  const VectorXd alphas = alphas_by_target(rows, options.penalty);
  const Plan direct = plan(rows, options.objective.fit_intercept, Purpose::one_penalty);
  Fit result = alphas.minCoeff() == alphas.maxCoeff()
                   ? fit_one_penalty(System(rows, options.objective, direct), alphas)
                   : Decomposition(rows, options.objective).fit(alphas);
  state_penalties(rows, options.penalty, rows.targets, result.model.lambdas, result.model.alphas);
  return result;
}

}  // namespace

Fit fit(const Data& data, const Options& options) {
  if (has_gaps(data)) return fit_with_gaps(data, options);
  return with_copies_merged(data, options,
                            [&](const Data& rows) { return fit_as_given(rows, options); });
}

}  // namespace ridgeback
