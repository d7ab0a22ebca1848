#include "ridgeback/inference.hpp"

#include <array>
#include <cctype>
#include <cmath>
#include <numbers>

#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"
#include "stats/distributions.hpp"
#include "stats/null_space.hpp"
#include "stats/sandwich.hpp"

namespace ridgeback {
namespace {

using namespace stats;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr std::array covariance_names{"classical", "HC0", "HC1", "HC2", "HC3", "cluster"};

/// vᵀM⁻¹v, or NaN if M is singular within rounding.
double wald_statistic(const VectorXd& v, MatrixXd m, int threads) {
  if (!(m.diagonal().minCoeff() > 0)) return missing;
  const VectorXd scales = m.diagonal().cwiseSqrt().cwiseInverse();
  m = scales.asDiagonal() * m * scales.asDiagonal();
  std::vector<Index> pivots;
  const linalg::LapackThreads scope(m.rows(), threads);
  if (linalg::blas::pstrf(m, 1e-11, pivots) < m.rows()) return missing;
  const VectorXd whitened = v.cwiseProduct(scales).eval()(pivots);
  linalg::blas::solve_lower(m, false, whitened);
  return whitened.squaredNorm();
}

/// Compares what the two models add to the predictions, so that the terms' units do not matter.
void require_same(const Fit& fit, const Model& model) {
  const Array& ours = fit.model.coefficients;
  bool same = ours.rows == model.coefficients.rows && ours.cols == model.coefficients.cols;
  const bool rounded = ours.scalar == float32 || model.coefficients.scalar == float32;
  for (Index target = 0; same && target < ours.cols; ++target) {
    const auto effects = [&](const Model& of) {
      return VectorXd(
          fit.term_deviations.cwiseProduct(of.coefficients.middle_cols(target, 1).to_eigen()));
    };
    const double size = effects(model).stableNorm() + std::sqrt(fit.target_variances[target]);
    same = (effects(fit.model) - effects(model)).stableNorm() <= (rounded ? 1e-3 : 1e-7) * size;
  }
  if (same || !fit.report.accuracy_warning.empty()) return;
  throw InvalidInput("these rows do not give the model's coefficients; inference needs the X, y, ",
                     "weights and settings that the model was fitted with");
}

/// Works out the tables target by target, keeping what they share.
class Tables {
 public:
  Tables(const Path& path, const Penalties& penalty, const InferenceOptions& options)
      : options_(options),
        regression_(path, penalty, options.weights),
        system_(regression_.system),
        threads_(system_.backend().workers()),
        size_(system_.rows.terms + Index{system_.objective.fit_intercept}),
        free_norms_(free_norms_of_coefficients(null_space(path.decomposition())).tail(size_)) {
    if (options.fitted_model != nullptr) require_same(regression_.fit, *options.fitted_model);
    if (options.covariance == Covariance::cluster) {
      clusters_ = Clusters(regression_, options.clusters);
    } else if (!options.clusters.empty()) {
      throw InvalidInput("clusters were given, but the covariance is ", name_of(options.covariance),
                         "; ask for cluster, or leave them out");
    }
    if (system_.rows.weighted && !regression_.counts) {
      regression_.for_each_weight([&](Index, double weight) { log_weights_ += std::log(weight); });
    }
  }

  [[nodiscard]] Index targets() const { return system_.rows.targets; }

  Inference of(Index target) {
    const Model& model = regression_.fit.model;
    const NoiseEstimate noise = regression_.noise(target);
    if (!root_ || root_->alpha != regression_.alphas[target]) set_penalty(target);
    VectorXd coefficients(system_.rows.terms + 1);
    coefficients << model.intercepts[target], model.coefficients.middle_cols(target, 1).to_eigen();
    Inference result{.covariance = options_.covariance,
                     .has_intercept = system_.objective.fit_intercept,
                     .alpha = model.alphas[target],
                     .coefficients = coefficients.tail(size_),
                     .identified = free_norms_.array() == 0,
                     .observations = regression_.observations,
                     .clusters = clusters_.count,
                     .df_model = noise.df_model,
                     .df_resid = noise.df_resid,
                     .df_tests = clusters_.count > 0 ? double(clusters_.count - 1) : noise.df,
                     .df_posterior = noise.posterior_df};
    describe_fit(target, noise, result);
    find_errors(target, noise, result);
    find_posterior(target, noise, result);
    test(result);
    explain(target, noise, result);
    return result;
  }

 private:
  void set_penalty(Index target) {
    root_.emplace(regression_.decomposition, regression_.alphas[target]);
    map_ = root_->uncentred().bottomRows(size_);
    classical_.resize(0, 0);
  }

  /// From the engine's units to the user's, for each coefficient.
  [[nodiscard]] VectorXd units(Index target) const {
    VectorXd all(system_.rows.terms + 1);
    all << 1, system_.x.unit.cwiseInverse();
    return all.tail(size_) * system_.y.unit[target];
  }

  void describe_fit(Index target, const NoiseEstimate& noise, Inference& result) const {
    const double n = result.observations, unit = regression_.noise_unit(target);
    const double unexplained =
        noise.total_squares > 0 ? noise.squares / noise.total_squares : missing;
    result.residual_deviation = std::sqrt(noise.variance()) * unit;
    result.r_squared = 1 - unexplained;
    result.adjusted_r_squared =
        1 - unexplained * (n - double(result.has_intercept)) / noise.df_resid;
    const double log_variance = std::log(noise.squares / n) + 2 * std::log(unit);
    result.log_likelihood =
        (log_weights_ - n * (std::log(2 * std::numbers::pi) + log_variance + 1)) / 2;
    result.aic = 2 * noise.parameters - 2 * result.log_likelihood;
    result.bic = std::log(n) * noise.parameters - 2 * result.log_likelihood;
  }

  void find_errors(Index target, const NoiseEstimate& noise, Inference& result) {
    const Index rank = regression_.fit.rank;
    const auto e = regression_.decomposition.spectrum.values.head(rank).array();
    const auto kept = e / (e + root_->alpha);
    const auto c = regression_.projections.col(target).array();
    MatrixXd half;  // The covariance is half·map_ᵀ.
    result.f_value = missing;
    if (options_.covariance == Covariance::classical) {
      if (classical_.size() == 0) classical_ = linalg::product(map_, root_->gram, threads_);
      half = classical_ * noise.variance();
      const double explained = (kept * (2 - kept) * c.square()).sum();
      if (rank > 0) result.f_value = explained / noise.df_model / noise.variance();
    } else {
      const MatrixXd scatter =
          score_covariance(regression_, *root_, target, options_.covariance, clusters_);
      half = linalg::product(map_, scatter, threads_);
      result.df_model = double(rank);
      // The scores of the clusters add up to 0, or to the penalty's gradient.
      if (rank > 0 && (clusters_.count == 0 || rank < clusters_.count)) {
        result.f_value =
            wald_statistic(kept.sqrt() * c, scatter.bottomRightCorner(rank, rank), threads_) /
            result.df_model;
      }
    }
    const VectorXd scales = without_unidentified(units(target), result);
    result.std_errors =
        half.cwiseProduct(map_).rowwise().sum().cwiseMax(0.0).cwiseSqrt().cwiseProduct(scales);
    if (options_.with_covariance_matrix) {
      result.covariance_matrix = scales.asDiagonal() *
                                 linalg::product(half, map_.transpose(), threads_) *
                                 scales.asDiagonal();
    }
  }

  /// Outside the span of the rows the posterior is the prior, of variance σ²/alpha.
  void find_posterior(Index target, const NoiseEstimate& noise, Inference& result) const {
    const Eigen::ArrayXd inside = map_.rowwise().norm().cwiseProduct(units(target));
    const double prior =
        result.alpha > 0 ? regression_.noise_unit(target) / std::sqrt(result.alpha) : 0;
    result.posterior_errors = without_unidentified(
        inside.binaryExpr(prior * free_norms_.array(),
                          [](double a, double b) { return std::hypot(a, b); }) *
            std::sqrt(noise.posterior_variance),
        result);
  }

  /// Least squares' value of such a coefficient is a convention, and has no error.
  static VectorXd without_unidentified(const VectorXd& values, const Inference& result) {
    return result.alpha > 0 ? values : VectorXd(result.identified.select(values, missing));
  }

  static void test(Inference& result) {
    result.t_values =
        result.identified.select(result.coefficients.cwiseQuotient(result.std_errors), missing);
    result.p_values =
        result.t_values.unaryExpr([&](double t) { return two_sided_p(t, result.df_tests); });
    result.f_p_value = upper_tail_of_f(result.f_value, result.df_model, result.df_tests);
  }

  void explain(Index target, const NoiseEstimate& noise, Inference& result) const {
    const auto note = [&](bool applies, const char* text) {
      if (applies) result.notes.emplace_back(text);
    };
    const bool classical = options_.covariance == Covariance::classical;
    note(classical, "The errors assume independent noise of one variance.");
    note(!classical && clusters_.count == 0, "The errors allow for noise of unequal variance.");
    note(clusters_.count > 0, "The errors allow for any correlation within a cluster.");
    note(regression_.counts, "The weights are counts: each row stands for that many observations.");
    note(system_.rows.weighted && !regression_.counts,
         "The weights are precisions: each row is one observation, with that much less variance.");
    note(!result.has_intercept, "There is no intercept, so R-squared is uncentred.");
    note(result.alpha > 0,
         "Ridge is a biased estimator. Its errors, tests and confidence intervals describe the "
         "sampling spread about its own, shrunken mean, with the penalty held fixed. The credible "
         "intervals are for the true coefficients, with the penalty as their prior.");

    const auto warn = [&](bool applies, const std::string& text) {
      if (applies) result.warnings.push_back(text);
    };
    const Index free = (!result.identified).count();
    warn(free > 0, "The data do not identify " + std::to_string(free) + " of the " +
                       std::to_string(size_) + " coefficients, which therefore have no p-value: " +
                       "some terms are constant or combinations of others.");
    const double rounding = 4 * epsilon(system_.rows.scalar) * system_.y.magnitude[target];
    const bool exact =
        noise.variance() * result.observations <= rounding * rounding * system_.rows.total_weight;
    warn(noise.total_squares == 0, "The target is constant, so there is no R-squared and no test.");
    warn(exact && noise.total_squares > 0,
         "The fit is exact within rounding, so the errors and tests mean nothing.");
    warn(!exact && std::isnan(result.f_value),
         regression_.fit.rank == 0
             ? "No term varies, so there is no F test."
             : "There is no F test: there are too few clusters, or rows with a residual, to test "
               "all the slopes at once.");
    warn(!exact && (result.identified && result.std_errors.array() == 0).any(),
         "Some errors are 0, as the rows that determine those coefficients have no residual; their "
         "tests mean nothing.");
    warn(options_.covariance == Covariance::hc0 && noise.df_resid < result.observations / 2,
         "The fit takes up most degrees of freedom, so HC0's errors are far too small; use HC3.");
    const std::string& accuracy = regression_.fit.report.accuracy_warning;
    warn(!accuracy.empty(), accuracy);
  }

  const InferenceOptions& options_;
  Regression regression_;
  const System& system_;
  int threads_;
  Index size_;  // The coefficients, with the intercept if there is one.
  VectorXd free_norms_;
  Clusters clusters_;
  double log_weights_ = 0;
  std::optional<InverseRoot> root_;
  MatrixXd map_;        // From the root's directions to the coefficients.
  MatrixXd classical_;  // map_ times the root's Gram matrix.
};

MatrixXd around(const VectorXd& centres, const VectorXd& half_widths) {
  MatrixXd ends(centres.size(), 2);
  ends << centres - half_widths, centres + half_widths;
  return ends;
}

}  // namespace

const char* name_of(Covariance covariance) { return covariance_names.at(int(covariance)); }

Covariance covariance_named(const std::string& name) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (int kind = 0; kind < std::ssize(covariance_names); ++kind) {
    const std::string_view known = covariance_names[kind];
    if (std::ranges::equal(name, known, {}, lower, lower)) return Covariance(kind);
  }
  throw InvalidInput("the covariance \"", name, "\" is unknown; give classical, HC0, HC1, HC2, ",
                     "HC3 or cluster");
}

MatrixXd Inference::confidence_intervals(double level) const {
  return around(coefficients, identified.select(std_errors, missing) * critical_t(level, df_tests));
}

MatrixXd Inference::credible_intervals(double level) const {
  return around(coefficients, posterior_errors * critical_t(level, df_posterior));
}

std::vector<Inference> infer(const Path& path, const Penalties& penalty,
                             const InferenceOptions& options) {
  Tables tables(path, penalty, options);
  std::vector<Inference> results;
  results.reserve(tables.targets());
  for (Index target = 0; target < tables.targets(); ++target) results.push_back(tables.of(target));
  return results;
}

}  // namespace ridgeback
