#include "one_pass.hpp"

#include "fit/input.hpp"
#include "fit/outlying_rows.hpp"
#include "ridgeback/folds.hpp"
#include "ridgeback/sgd.hpp"

namespace ridgeback::cli {

Fit one_pass(const Data& data, const Options& options, int seed) {
  return fit_sgd(data, {.objective = options.objective,
                        .seed = static_cast<std::uint64_t>(seed),
                        .execution = options.execution});
}

job::Outcome fit_in_one_pass(const Data& data, const Options& options, int seed) {
  using Eigen::indexing::all;
  const Index rows = data.x.rows;
  job::Outcome outcome = job::outcome_of_iteration(one_pass(data, options, seed), options, rows);
  if (rows < 2) return outcome;

  Eigen::VectorXd weights = Eigen::VectorXd::Ones(rows);
  if (!data.weights.empty()) weights = data.weights.to_eigen();
  Eigen::MatrixXd errors = data.y.to_eigen();
  const Folds folds = Folds::shuffled(rows, std::min<Index>(rows, 5), seed);
  for (const Split& split : folds.splits) {
    Eigen::VectorXd kept = weights;
    kept(split.test).setZero();
    if (kept.sum() == 0) return outcome;
    const Model model = one_pass({data.x, data.y, kept}, options, seed).model;
    errors(split.test, all) -= model.predict(data.x, options.execution).to_eigen()(split.test, all);
  }
  // Each target counts by its share of its own variance.
  const Eigen::ArrayXd variances = outcome.fit.target_variances;
  const auto losses = [&](const Eigen::MatrixXd& of) -> Eigen::ArrayXd {
    return weights.cwiseProduct(of.cwiseAbs2() * (variances > 0).select(1 / variances, 0).matrix());
  };
  const Eigen::MatrixXd y = data.y.to_eigen();
  outcome.wild_rows = engine::wild_rows(
      engine::outlying_rows(engine::checked_rows(data, options.objective, options.execution),
                            {data::Part::terms}),
      losses(errors), losses(y.rowwise() - y.colwise().mean()));
  for (const Outlier& wild : outcome.wild_rows) weights[wild.row] = 0;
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
