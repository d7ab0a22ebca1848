#include "inference/contrasts.hpp"

#include <cmath>

#include "inference/null_space.hpp"
#include "linalg/products.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::stats {

std::vector<Contrast> contrasts_of(const System& system, const InferenceOptions& options) {
  const Index terms = system.rows.terms;
  const auto require_term = [&](Index j, const std::string& whose) {
    if (j >= 0 && j < terms) return;
    throw InvalidInput("\"", whose, "\" names term ", j, ", and there are ", terms,
                       "\nhint: number the terms from 0");
  };
  std::vector<bool> is_smooth(terms);
  for (const SmoothTerm& smooth : options.smooths) {
    for (const Index j : smooth.terms) {
      require_term(j, smooth.name);
      is_smooth[j] = true;
    }
  }
  std::vector<Contrast> contrasts = options.contrasts.value_or(std::vector<Contrast>());
  if (!options.contrasts) {
    if (system.objective.fit_intercept) contrasts.push_back({.intercept = 1});
    for (Index j = 0; j < terms; ++j) {
      if (!is_smooth[j]) contrasts.push_back({.terms{{j, 1}}});
    }
  }
  for (Contrast& contrast : contrasts) {
    for (const auto& [j, weight] : contrast.terms) require_term(j, contrast.name);
    for (Index j = 0; contrast.intercept != 0 && j < terms; ++j) {
      if (is_smooth[j])
        contrast.terms.emplace_back(j,
                                    contrast.intercept * (system.x.shift[j] + system.x.offset[j]));
    }
  }
  return contrasts;
}

VectorXd values_of(const std::vector<Contrast>& contrasts, const Regression& regression,
                   Index target) {
  const VectorXd coefficients = regression.coefficients(target);
  VectorXd values(contrasts.size());
  for (Index k = 0; k < values.size(); ++k) {
    values[k] = contrasts[k].intercept * regression.fit.model.intercepts[target];
    for (const auto& [j, weight] : contrasts[k].terms) values[k] += weight * coefficients[j];
  }
  return values;
}

ContrastErrors::ContrastErrors(const Regression& regression, const std::vector<Contrast>& contrasts)
    : regression_(regression),
      contrasts_(contrasts),
      free_norms_(stats::free_norms(null_space(regression.decomposition), contrasts)),
      units_(contrasts.size()) {
  // A contrast's unit is its largest weight in the engine's units, so that no square overflows.
  for (Index k = 0; k < units_.size(); ++k) {
    double unit = std::abs(contrasts[k].intercept);
    for (const auto& [j, weight] : contrasts[k].terms)
      unit = std::max(unit, std::abs(weight) / regression.system.x.unit[j]);
    units_[k] = unit > 0 ? unit : 1;
  }
}

VectorXd ContrastErrors::prior_errors(Index target) const {
  const double alpha = regression_.fit.model.alphas[target];
  const double prior = alpha > 0 ? regression_.noise_unit(target) / std::sqrt(alpha)
                                 : std::numeric_limits<double>::quiet_NaN();
  return (free_norms_.array() > 0).select(prior * free_norms_, 0);
}

const InverseRoot& ContrastErrors::root(Index target) {
  if (root_ && root_->alpha == regression_.alphas[target]) return *root_;
  const InverseRoot& made = root_.emplace(regression_.decomposition, regression_.alphas[target]);
  const MatrixXd of_coefficients = made.uncentred().transpose();
  MatrixXd columns(made.directions(), units_.size());
  for (Index k = 0; k < units_.size(); ++k) {
    columns.col(k) = contrasts_[k].intercept / units_[k] * of_coefficients.col(0);
    for (const auto& [j, weight] : contrasts_[k].terms)
      columns.col(k) +=
          weight / regression_.system.x.unit[j] / units_[k] * of_coefficients.col(j + 1);
  }
  map_ = columns.transpose();
  map_times_gram_.resize(0, 0);
  return made;
}

const MatrixXd& ContrastErrors::map(Index target) {
  root(target);
  return map_;
}

const MatrixXd& ContrastErrors::map_times_gram(Index target) {
  const MatrixXd& gram = root(target).gram;
  if (map_times_gram_.size() == 0)
    map_times_gram_ = linalg::product(map_, gram, regression_.system.backend().workers());
  return map_times_gram_;
}

}  // namespace ridgeback::stats
