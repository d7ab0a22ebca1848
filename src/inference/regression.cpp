#include "inference/regression.hpp"

#include <cmath>

#include "inference/design_blocks.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::stats {

Regression::Regression(const Path& path, const Penalties& penalty, WeightKind weight_kind)
    : decomposition(path.decomposition()),
      system(decomposition.system),
      given_rows(path.given_rows()),
      counts(weight_kind == WeightKind::counts && system.rows.weighted),
      observations(counts ? path.total_weight() : double(path.rows())),
      fit(path.fit(penalty)),
      alphas(system.internal_alphas(fit.model.alphas)),
      projections(system.backend().download(decomposition.projections.middle_rows(0, fit.rank))),
      path_(&path),
      weight_kind_(weight_kind) {
  if (system.rows.is_kernel) {
    throw InvalidInput("a kernel's coefficients have no standard errors; fit on a feature map");
  }
  if (fit.factors) fit.model.coefficients = fit.factors->coefficients();
  if (counts) {
    for_each_weight([&](Index row, double weight) {
      if (weight == std::round(weight)) return;
      throw InvalidInput("the weights are said to be counts, but that of row ",
                         system.rows.source->original_row(row), " (counting from 0) is ", weight,
                         "; give whole numbers, or take the weights as precisions");
    });
  }
  if (system.wide() || fit.rank == 0 || !alphas.isZero(0)) return;
  const Spectrum& spectrum = decomposition.spectrum;
  const double error = spectrum.coefficient_error(0);
  if (const Refined* exact = decomposition.exact_fit()) {
    exact_ = *exact;
  } else if (refinement_for(system.rows, error, spectrum.condition(0), true) ==
             Refinement::extended) {
    const Backend& backend = system.backend();
    const auto solve = [&](const MatrixView& right, Range) {
      return backend.product(spectrum.basis, backend.product(spectrum.basis.transposed(), right));
    };
    exact_ = refine(system, backend.clone(engine_coefficients({0, alphas.size()})), alphas, solve,
                    Refinement::extended, error);
  }
}

Regression Regression::at(const VectorXd& user_alphas) const {
  Regression result(*path_, Penalties::alpha({user_alphas.begin(), user_alphas.end()}),
                    weight_kind_);
  result.owned_path_ = owned_path_;
  result.given_rows = given_rows;
  return result;
}

Regression Regression::under(const Objective& objective, double user_alpha) const {
  auto path = std::make_shared<const Path>(system.rows, objective);
  Regression result(*path, Penalties::alpha({user_alpha}), weight_kind_);
  result.owned_path_ = std::move(path);
  result.given_rows = given_rows;
  return result;
}

MatrixXd Regression::engine_coefficients(Range targets) const {
  return system.x.unit.asDiagonal() *
         fit.model.coefficients.middle_cols(targets.first, targets.size).to_eigen() *
         system.y.unit.segment(targets.first, targets.size).cwiseInverse().asDiagonal();
}

double Regression::spare_observations() const {
  return observations - double(system.objective.fit_intercept) - double(fit.rank);
}

bool Regression::has_residuals(Index target) const {
  const auto e = decomposition.spectrum.values.head(fit.rank).array();
  return spare_observations() + (alphas[target] / (e + alphas[target])).square().sum() > 1e-30;
}

double Regression::measured_squares(Index target) const {
  if (const auto known = measured_squares_.find(target); known != measured_squares_.end())
    return known->second;
  const OwnedPair recipe = residual_recipe(target);
  const DesignBlocks blocks(system, *system.rows.source, target, false, 0);
  VectorXd sums = VectorXd::Zero(blocks.pass().workers());
  blocks.run([&](DesignBlocks::Block& block, int worker) {
    sums[worker] += block.residuals(recipe.view())
                        .cwiseAbs2()
                        .dot(weights(block.rows) / system.rows.weight_unit);
  });
  return measured_squares_[target] = sums.sum();
}

NoiseEstimate Regression::noise(Index target) const {
  const double alpha = alphas[target], weight = system.rows.total_weight;
  const auto intercept = double(system.objective.fit_intercept);
  const auto e = decomposition.spectrum.values.head(fit.rank).array();
  const Eigen::ArrayXd kept = e / (e + alpha), lost = alpha / (e + alpha);
  const auto explained = projections.col(target).array().square();
  const double beyond = spare_observations();
  const double df_resid = beyond + lost.square().sum();
  if (!has_residuals(target)) {
    throw InvalidInput("there are no residual degrees of freedom: the fit has as many parameters ",
                       "as observations (", observations, "), so nothing is left to estimate the ",
                       "noise from; add rows, drop terms or use a penalty");
  }
  // Ridge's Σ wr² is least squares' plus what the penalty gives up. But where the terms are nearly
  // dependent, least squares may be far less accurate than ridge, so its residuals are measured.
  double squares = (lost.square() * explained).sum();
  if (alpha > 0 && !system.wide() && decomposition.spectrum.method != "eigen") {
    squares = measured_squares(target);
  } else if (beyond > 0) {
    squares += (exact_ ? exact_->residual_squares : decomposition.residual_squares())[target];
  }
  const double flat_priors = intercept + double(decomposition.spectrum.unpenalised);
  const double posterior_df = alpha > 0 ? observations - flat_priors : beyond;
  return {.squares = squares,
          .total_squares = weight * std::pow(system.y.spread[target], 2),
          .parameters = intercept + kept.sum(),
          .df_model = (kept * (1 + lost)).sum(),
          .df_resid = df_resid,
          .df = df_resid * (df_resid / (beyond + lost.square().square().sum())),
          .posterior_variance = (squares + (kept * lost * explained).sum()) / posterior_df,
          .posterior_df = posterior_df,
          .df_left = beyond + lost.sum()};
}

OwnedPair Regression::residual_recipe(Index target) const {
  VectorXd high(system.rows.terms + 2), low = VectorXd::Zero(high.size());
  if (exact_) {
    high << -exact_->mean_residuals[target], -exact_->high.col(target), 1;
    low.segment(1, system.rows.terms) = -exact_->low.col(target);
  } else {
    high << 0, -engine_coefficients({target, 1}), 1;
  }
  return {system.backend().clone(high), system.backend().clone(low)};
}

VectorXd Regression::weights(Range rows) const {
  if (!system.rows.weighted) return VectorXd::Ones(rows.size);
  data::Buffers buffers;
  return system.rows.source->weights(rows, buffers).to_eigen();
}

void Regression::for_each_weight(const std::function<void(Index, double)>& visit) const {
  Pass(system.backend(), system.rows.rows, 1 << 13, 1).run([&](Range block, int) {
    const VectorXd values = weights(block);
    for (Index i = 0; i < block.size; ++i) {
      if (values[i] > 0) visit(block.first + i, values[i]);
    }
  });
}

double Regression::noise_unit(Index target) const {
  return system.y.unit[target] * std::sqrt(system.rows.weight_unit);
}

}  // namespace ridgeback::stats
