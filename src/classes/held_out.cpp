#include "ridgeback/held_out.hpp"

#include "classes/refits.hpp"
#include "ridgeback/path.hpp"
#include "solvers/absorbed/absorb.hpp"
#include "solvers/route.hpp"
#include "system/input.hpp"
#include "validation/copies.hpp"
#include "validation/outlying_rows.hpp"
#include "validation/tuning.hpp"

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

HeldOutFit hold_out_every_row(const Data& data, Options options) {
  Folds& folds = options.tuning.folds;
  MatrixXd predictions;
  if (auto fit = engine::fit_absorbed(
          engine::checked_rows(data, options.objective, options.execution), options, &predictions))
    return {*std::move(fit), std::move(predictions)};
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

MatrixXd engine::held_out_by_refits(const Data& data, const Folds& folds,
                                    const Execution& execution,
                                    const std::function<Model(const Data&)>& refit) {
  folds.check(data.x.rows);
  std::vector<MatrixXd> by_fold;
  for (const auto& [train, test] : folds.splits) {
    VectorXd weights = VectorXd::Zero(data.x.rows);
    for (const Index row : train) ++weights[row];
    if (!data.weights.empty()) weights.array() *= data.weights.to_eigen().col(0).array();
    MatrixXd& own = by_fold.emplace_back(MatrixXd::Constant(std::ssize(test), data.y.cols, NAN));
    if (weights.sum() == 0) continue;
    const Model model = refit({data.x, data.y, weights});
    own = model.predict(data.x, execution).to_eigen()(test, Eigen::indexing::all);
  }
  return predictions_by_row(folds, data.x.rows, by_fold);
}

MatrixXd held_out_on_folds(const Data& data, const Options& options) {
  const Folds& folds = options.tuning.folds;
  if (!iterates(data, options))
    return engine::predictions_by_row(folds, data.x.rows, fold_predictions(data, options, true));
  Options whole = options;
  whole.objective.may_factor_coefficients = false;
  return engine::held_out_by_refits(data, folds, options.execution,
                                    [&](const Data& rows) { return fit(rows, whole).model; });
}

HeldOutFit fit_and_hold_out(const Data& data, Options options) {
  return engine::with_copies_merged(data, options, [&](const Data& rows) {
    HeldOutFit result = hold_out_every_row(rows, std::move(options));
    result.predictions = engine::without_outliers(std::move(result.predictions), result.fit);
    return result;
  });
}

}  // namespace ridgeback
