#include "one_pass.hpp"

#include <limits>

#include "ridgeback/folds.hpp"
#include "ridgeback/sgd.hpp"

namespace ridgeback::cli {

job::Outcome fit_in_one_pass(const Data& data, const Options& options, int seed) {
  using Eigen::indexing::all;
  const SgdOptions settings{.objective = options.objective,
                            .seed = static_cast<std::uint64_t>(seed),
                            .execution = options.execution};
  const Index rows = data.x.rows;
  const Eigen::VectorXd unknown =
      Eigen::VectorXd::Constant(data.y.cols, std::numeric_limits<double>::quiet_NaN());
  job::Outcome outcome{.options = options,
                       .fit = fit_sgd(data, settings),
                       .rows_read = rows,
                       .held_out_by = Criterion::folds,
                       .held_out_mse = unknown,
                       .held_out_mse_errors = unknown};
  outcome.fit.degrees_of_freedom = unknown;
  if (rows < 2) return outcome;

  Eigen::VectorXd weights = Eigen::VectorXd::Ones(rows);
  if (!data.weights.empty()) weights = data.weights.to_eigen();
  Eigen::MatrixXd errors = data.y.to_eigen();
  const Folds folds = Folds::shuffled(rows, std::min<Index>(rows, 5), seed);
  for (const Split& split : folds.splits) {
    Eigen::VectorXd kept = weights;
    kept(split.test).setZero();
    if (kept.sum() == 0) return outcome;
    const Model model = fit_sgd({data.x, data.y, kept}, settings).model;
    errors(split.test, all) -= model.predict(data.x, options.execution).to_eigen()(split.test, all);
  }
  const Eigen::ArrayXd shares = weights / weights.sum();
  for (Index k = 0; k < errors.cols(); ++k) {
    const Eigen::ArrayXd squares = (shares > 0).select(errors.col(k).array().square(), 0);
    const double mean = (shares * squares).sum();
    outcome.held_out_mse[k] = mean;
    outcome.held_out_mse_errors[k] = (shares * (squares - mean)).matrix().norm();
  }
  outcome.folds = std::ssize(folds.splits);
  return outcome;
}

}  // namespace ridgeback::cli
