#include "job/method.hpp"

#include "ridgeback/error.hpp"
#include "ridgeback/lasso.hpp"
#include "ridgeback/sgd.hpp"

namespace ridgeback::job {
namespace {

Fit fit_with_kernel(Method& method, const Data& data, const Options& options) {
  KernelOptions& kernel = method.kernel.value();
  KernelFit found = fit_kernel(data, kernel, options);
  if (!kernel.gammas.empty() && (found.kernel.gamma == found.gammas.minCoeff() ||
                                 found.kernel.gamma == found.gammas.maxCoeff())) {
    method.warnings.emplace_back(
        "the best gamma is at an end of those given\nhint: add more, or give none to search");
  }
  kernel = {.kernel = found.kernel, .components = kernel.components, .seed = kernel.seed};
  return std::move(static_cast<Fit&>(found));
}

Fit fit_elastic_net(Method& method, const Data& data, const Options& options) {
  const Tuning& tuning = options.tuning;
  const bool is_tuned = options.penalty.values.empty();
  const LassoOptions settings = method.lasso_options(options);
  if (!is_tuned) return fit_lasso(data, settings);
  if (data.x.rows < 2)
    throw InvalidInput("choosing the penalty needs 2 rows or more\nhint: give one penalty");
  Fit fit = tune_lasso(data, tuning.folds, settings, tuning.one_standard_error).fit;
  method.l1_ratios = {fit.model.l1_ratio.value()};
  return fit;
}

}  // namespace

LassoOptions Method::lasso_options(const Options& options) const {
  const Tuning& tuning = options.tuning;
  const bool is_tuned = options.penalty.values.empty();
  return {.objective = options.objective,
          .l1_ratios = l1_ratios,
          .positive = options.positive,
          .penalties = is_tuned ? tuning.grid : options.penalty,
          .iteration = options.iteration,
          .execution = options.execution,
          .weigh_folds = tuning.weigh_folds,
          .score = tuning.score,
          .per_target = tuning.per_target || !is_tuned};
}

Fit Method::fit(const Data& data, const Options& options) {
  if (groups) {
    GroupedFit found = fit_groups(
        data, groups->groups, {options.objective, options.tuning.per_target, options.execution});
    groups = std::move(found.grouped);
    Model& model = found.fit.model;
    model.alphas = model.alphas.cwiseMin(vast_alpha);
    model.lambdas = model.alphas / found.fit.total_weight;
    return std::move(found.fit);
  }
  if (is_one_pass) {
    return fit_sgd(data,
                   {.objective = options.objective, .seed = seed, .execution = options.execution});
  }
  if (kernel) return fit_with_kernel(*this, data, options);
  return l1_ratios.empty() ? ridgeback::fit(data, options) : fit_elastic_net(*this, data, options);
}

}  // namespace ridgeback::job
