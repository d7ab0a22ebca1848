#include "ridgeback/held_out.hpp"

#include <limits>

#include "fit/input.hpp"
#include "fit/outlying_rows.hpp"
#include "fit/tuning.hpp"
#include "ridgeback/path.hpp"
#include "solve/route.hpp"

namespace ridgeback {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

bool iterates(const Data& data, const Options& options) {
  if (options.positive || options.solver == Solver::conjugate_gradients) return true;
  return options.solver == Solver::automatic && options.execution.device == Device::cpu &&
         engine::tunes_by_gradients(
             engine::checked_rows(data, options.objective, options.execution));
}

/// As fold_predictions, by any solver: a fold's training rows are chosen through their weights.
std::vector<MatrixXd> refit_predictions(const Data& data, Options options) {
  options.objective.may_factor_coefficients = false;
  options.tuning.folds.check(data.x.rows);
  std::vector<MatrixXd> all;
  for (const auto& [train, test] : options.tuning.folds.splits) {
    VectorXd weights = VectorXd::Zero(data.x.rows);
    for (const Index row : train) ++weights[row];
    if (!data.weights.empty()) weights.array() *= data.weights.to_eigen().col(0).array();
    const Model model = fit({data.x, data.y, weights}, options).model;
    const MatrixXd every_row = model.predict(data.x, options.execution).to_eigen();
    all.emplace_back(every_row(test, Eigen::indexing::all));
  }
  return all;
}

Penalties penalty_of(const Model& model) {
  return Penalties::alpha({model.alphas.begin(), model.alphas.end()});
}

HeldOutFit hold_out_every_row(const Data& data, Options options) {
  Folds& folds = options.tuning.folds;
  if (folds.splits.empty() && !iterates(data, options)) {
    if (options.penalty.values.empty() && options.execution.device == Device::cpu) {
      const engine::Rows rows = engine::checked_rows(data, options.objective, options.execution);
      if (engine::tunes_without_path(rows, options.objective, options.tuning)) {
        HeldOutFit result;
        result.fit = engine::tune_without_folds(rows, options.objective, options.tuning,
                                                &result.predictions);
        return result;
      }
    }
    const Path path(data, options.objective, options.execution);
    HeldOutFit result{options.penalty.values.empty() ? path.tune(options.tuning)
                                                     : path.fit(options.penalty)};
    result.predictions = path.held_out_per_target(penalty_of(result.fit.model));
    return result;
  }
  HeldOutFit result{fit(data, options)};
  if (folds.splits.empty()) folds = Folds::shuffled(data.x.rows, std::min<Index>(data.x.rows, 5));
  options.penalty = penalty_of(result.fit.model);
  result.predictions = held_out_on_folds(data, options);
  result.folds = std::ssize(folds.splits);
  return result;
}

}  // namespace

MatrixXd held_out_on_folds(const Data& data, const Options& options) {
  const std::vector<MatrixXd> by_fold = iterates(data, options)
                                            ? refit_predictions(data, options)
                                            : fold_predictions(data, options, true);
  MatrixXd sums = MatrixXd::Zero(data.y.rows, data.y.cols);
  Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(data.y.rows);
  for (std::size_t fold = 0; fold < by_fold.size(); ++fold) {
    const std::vector<Index>& test = options.tuning.folds.splits[fold].test;
    for (const Index row : test) ++counts[row];
    for (Index k = 0; k < sums.cols(); ++k) {
      for (Index i = 0; i < std::ssize(test); ++i) sums(test[i], k) += by_fold[fold](i, k);
    }
  }
  counts = (counts > 0).select(counts, std::numeric_limits<double>::quiet_NaN());
  sums.array().colwise() /= counts;
  return sums;
}

HeldOutFit fit_and_hold_out(const Data& data, Options options) {
  HeldOutFit result = hold_out_every_row(data, std::move(options));
  result.predictions = engine::without_outliers(std::move(result.predictions), result.fit);
  return result;
}

}  // namespace ridgeback
