#include "ridgeback/inference.hpp"

#include <array>
#include <cctype>
#include <cmath>
#include <numbers>

#include "inference/adjusted_fit.hpp"
#include "inference/contrasts.hpp"
#include "inference/distributions.hpp"
#include "inference/sandwich.hpp"
#include "inference/smooth_tests.hpp"
#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {
namespace {

using namespace stats;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
constexpr std::array covariance_names{"classical", "HC0", "HC1", "HC2", "HC3", "cluster"};

using Flags = Eigen::ArrayX<bool>;

VectorXd hypot(const VectorXd& a, const VectorXd& b) {
  return a.binaryExpr(b, [](double x, double y) { return std::hypot(x, y); });
}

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

/// Works out the tables target by target, keeping what they share. Up to three fits take part: the
/// model itself, the one that is tested, and the one that gives the posterior.
class Tables {
 public:
  Tables(const Path& path, const Penalties& penalty, const InferenceOptions& options)
      : options_(options),
        regression_(path, penalty, options.weights),
        system_(regression_.system),
        threads_(system_.backend().workers()),
        contrasts_(contrasts_of(system_, options)),
        is_mean_alone_(options.smooths.empty() && contrasts_.size() == 1 &&
                       contrasts_[0].terms.empty()) {
    if (options.fitted_model != nullptr) require_same(regression_.fit, *options.fitted_model);
    if (options.covariance != Covariance::cluster && !options.clusters.empty()) {
      throw InvalidInput("clusters were given, but the covariance is ", name_of(options.covariance),
                         "; ask for cluster, or leave them out");
    }
    const bool was_chosen = options.choice.was_chosen && !is_mean_alone_;
    if (was_chosen) adjusted_.emplace(regression_, options.choice);
    if (was_chosen || (!options.smooths.empty() && !regression_.alphas.isZero(0))) {
      unshrunk_.emplace(
          unshrunk_fit(regression_, adjusted_ ? &*adjusted_ : nullptr, options.smooths));
    }
    tested_ = std::make_shared<ContrastErrors>(unshrunk_ ? *unshrunk_ : regression_, contrasts_);
    posterior_ = unshrunk_ ? std::make_shared<ContrastErrors>(
                                 adjusted_ ? adjusted_->regression() : regression_, contrasts_)
                           : tested_;
    if (options.covariance == Covariance::cluster)
      clusters_ = Clusters(tested_->regression(), options.clusters);
    if (system_.rows.weighted && !regression_.counts) {
      regression_.for_each_weight([&](Index, double weight) { log_weights_ += std::log(weight); });
    }
  }

  [[nodiscard]] Index targets() const { return system_.rows.targets; }

  Inference of(Index target) {
    const NoiseEstimate noise = regression_.noise(target);
    Inference result{.covariance = options_.covariance,
                     .has_intercept = system_.objective.fit_intercept,
                     .alpha = is_mean_alone_ ? 0 : regression_.fit.model.alphas[target],
                     .has_own_penalties = !options_.choice.groups.empty() && !is_mean_alone_,
                     .tests_unshrunk = unshrunk_.has_value(),
                     .coefficients = values_of(contrasts_, regression_, target),
                     .smooths = untested_smooths(regression_, options_.smooths, target),
                     .observations = regression_.observations,
                     .clusters = clusters_.count,
                     .df_model = noise.df_model,
                     .df_resid = noise.df_resid,
                     .df_tests = noise.df};
    describe_fit(target, noise, result);
    find_errors(target, result);
    find_posterior(target, result);
    const bool is_mixed = test_covariates(result);
    test(result);
    explain(target, noise, result);
    if (is_mixed) {
      result.notes.emplace_back(
          "The unpenalised terms are tested as in a mixed model: the penalised coefficients count "
          "as "
          "random, with the variance that the penalty implies.");
    }
    return result;
  }

 private:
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

  void find_errors(Index target, Inference& result) {
    const Regression& tested = tested_->regression();
    const Index size = std::ssize(contrasts_);
    // In the unshrunk fit, the penalty of smooth terms is their prior. It settles what they share
    // with the other terms, and what it shrinks away counts as error, as in Wahba's intervals.
    const bool has_prior = unshrunk_ && tested.alphas[target] > 0;
    const Eigen::ArrayXd free = tested_->free_norms();
    result.identified = has_prior ? free.isFinite().eval() : (free == 0).eval();
    result.tested_coefficients = values_of(contrasts_, tested, target);
    if (unshrunk_)
      result.tested_coefficients = result.identified.select(result.tested_coefficients, missing);
    result.f_value = missing;
    if (!tested.has_residuals(target)) {
      result.std_errors.setConstant(size, missing);
      if (options_.with_covariance_matrix)
        result.covariance_matrix.setConstant(size, size, missing);
      return;
    }
    const NoiseEstimate noise = tested.noise(target);
    const double variance = noise.variance();
    result.df_tests = clusters_.count > 0 ? double(clusters_.count - 1) : noise.df;
    const InverseRoot& root = tested_->root(target);
    const MatrixXd& map = tested_->map(target);
    MatrixXd scatter;  // Stays empty for classical errors.
    MatrixXd half;     // The covariance is half·mapᵀ.
    if (options_.covariance == Covariance::classical) {
      half = variance * (has_prior ? map : tested_->map_times_gram(target));
    } else {
      scatter = score_covariance(tested, root, target, options_.covariance, clusters_);
      half = linalg::product(map, scatter, threads_);
      if (has_prior) half += variance * (map - tested_->map_times_gram(target));
    }
    const bool is_shrunk = !unshrunk_ && result.alpha > 0;
    // Least squares' value of a coefficient that is not identified is a convention, without error.
    const VectorXd scales = (result.identified || Flags::Constant(size, is_shrunk))
                                .select(tested_->units(target), missing);
    const VectorXd unseen = has_prior
                                ? VectorXd(std::sqrt(variance) * tested_->prior_errors(target))
                                : VectorXd::Zero(size);
    result.std_errors =
        hypot(half.cwiseProduct(map).rowwise().sum().cwiseMax(0.0).cwiseSqrt().cwiseProduct(scales),
              result.identified.select(unseen, 0));
    if (options_.with_covariance_matrix) {
      result.covariance_matrix = scales.asDiagonal() *
                                 linalg::product(half, map.transpose(), threads_) *
                                 scales.asDiagonal();
      result.covariance_matrix.diagonal() += unseen.cwiseAbs2();
    }
    if (!options_.smooths.empty())
      test_smooths(tested, options_.smooths, target, variance, scatter, result);
    if (!has_prior) test_all_slopes(target, noise, scatter, result);
  }

  void test_all_slopes(Index target, const NoiseEstimate& noise, const MatrixXd& scatter,
                       Inference& result) const {
    const Regression& tested = tested_->regression();
    const Index rank = tested.fit.rank;
    const auto e = tested.decomposition.spectrum.values.head(rank).array();
    const auto kept = e / (e + tested.alphas[target]);
    const auto c = tested.projections.col(target).array();
    const bool classical = options_.covariance == Covariance::classical;
    result.df_model = classical ? noise.df_model : double(rank);
    if (rank == 0) return;
    if (classical) {
      result.f_value = (kept * (2 - kept) * c.square()).sum() / noise.df_model / noise.variance();
    } else if (clusters_.count == 0 || rank < clusters_.count) {
      // The scores of the clusters add up to 0, or to the penalty's gradient.
      result.f_value =
          wald_statistic(kept.sqrt() * c, scatter.bottomRightCorner(rank, rank), threads_) /
          result.df_model;
    }
  }

  void find_posterior(Index target, Inference& result) {
    const Regression& regression = posterior_->regression();
    const NoiseEstimate noise = regression.noise(target);
    const MatrixXd& map = posterior_->map(target);
    VectorXd inside = map.rowwise().norm();
    if (const MatrixXd moves = adjusted_ ? adjusted_->moves(target) : MatrixXd(); moves.size() > 0)
      inside = hypot(inside, linalg::product(map, moves, threads_).rowwise().norm());
    const auto [variance, df] = adjusted_ ? adjusted_->noise(target)
                                          : std::pair(noise.posterior_variance, noise.posterior_df);
    result.posterior_means = values_of(contrasts_, regression, target);
    result.posterior_errors =
        hypot(inside.cwiseProduct(posterior_->units(target)), posterior_->prior_errors(target)) *
        std::sqrt(variance);
    result.df_posterior = df;
  }

  /// On wide data the other terms could stand in for any covariate, but their prior says how far.
  /// Its posterior is then the generalised least squares estimate. Returns whether there is one.
  bool test_covariates(Inference& result) const {
    if (!system_.wide() || result.identified.any() || !(result.alpha > 0) ||
        options_.covariance != Covariance::classical)
      return false;
    for (Index i = 0; i < std::ssize(contrasts_); ++i) {
      const bool is_covariate =
          contrasts_[i].intercept == 0 &&
          std::ranges::all_of(contrasts_[i].terms, [&](const auto& term) {
            return std::ranges::binary_search(system_.covariate_terms, term.first);
          });
      if (!is_covariate || !std::isfinite(result.posterior_errors[i])) continue;
      result.identified[i] = true;
      result.tested_coefficients[i] = result.posterior_means[i];
      result.std_errors[i] = result.posterior_errors[i];
      result.df_tests = result.df_posterior;
    }
    return result.identified.any();
  }

  static void test(Inference& result) {
    result.t_values = result.identified.select(
        result.tested_coefficients.cwiseQuotient(result.std_errors), missing);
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
    note(
        result.tests_unshrunk,
        "Shrunken coefficients are biased, so the errors, tests and confidence intervals are those "
        "of the unshrunk ones, fitted without a penalty. They are for the true coefficients.");
    note(adjusted_.has_value(),
         "The posterior allows for the penalties having been chosen on these rows, so it is "
         "shrunk differently from the model.");
    note(!options_.smooths.empty(),
         "Each smooth term is tested as a whole, and is measured from its mean. It keeps a penalty "
         "in the other terms' tests unless the fit is least squares.");
    note(result.alpha > 0 && !result.tests_unshrunk,
         "Ridge is a biased estimator. Its errors, tests and confidence intervals describe the "
         "sampling spread about its own, shrunken mean, with the penalty held fixed. The credible "
         "intervals are for the true coefficients, with the penalty as their prior.");

    const auto warn = [&](bool applies, const std::string& text) {
      if (applies) result.warnings.push_back(text);
    };
    const Index free = (!result.identified).count();
    warn(free > 0, "The data do not identify " + std::to_string(free) + " of the " +
                       std::to_string(contrasts_.size()) +
                       " coefficients, which therefore have no p-value: " +
                       "some terms are constant or combinations of others.");
    const double rounding = 4 * epsilon(system_.rows.scalar) * system_.y.magnitude[target];
    const bool has_tests = tested_->regression().has_residuals(target);
    const double variance = (has_tests ? tested_->regression().noise(target) : noise).variance();
    const bool exact =
        variance * result.observations <= rounding * rounding * system_.rows.total_weight;
    warn(noise.total_squares == 0, "The target is constant, so there is no R-squared and no test.");
    warn(exact && noise.total_squares > 0,
         "The fit is exact within rounding, so the errors and tests mean nothing.");
    warn(!has_tests, std::string("There is no F test, nor any other") +
                         (result.identified.any() ? " of a penalised term" : "") +
                         ": without their penalty, the terms fit every row. The credible intervals "
                         "need no spare rows.");
    for (const SmoothTest& smooth : result.smooths) {
      warn(has_tests && std::isnan(smooth.df),
           "The other terms leave nothing of " + smooth.name + " to test.");
    }
    warn(has_tests && !exact && !is_mean_alone_ && std::isnan(result.f_value),
         regression_.fit.rank == 0
             ? "No term varies, so there is no F test."
             : "There is no F test: there are too few clusters, or rows with a residual, to test "
               "all the slopes at once.");
    warn(!exact && (result.identified && result.std_errors.array() == 0).any(),
         "Some errors are 0, as the rows that determine those coefficients have no residual; their "
         "tests mean nothing.");
    warn(options_.covariance == Covariance::hc0 && noise.df_resid < result.observations / 2,
         "The fit takes up most degrees of freedom, so HC0's errors are far too small; use HC3.");
    const std::string& own = regression_.fit.report.accuracy_warning;
    const std::string& accuracy =
        own.empty() ? tested_->regression().fit.report.accuracy_warning : own;
    warn(!accuracy.empty(), accuracy);
  }

  const InferenceOptions& options_;
  Regression regression_;
  const System& system_;
  int threads_;
  std::vector<Contrast> contrasts_;
  bool is_mean_alone_;  // No penalty touches it, and it has no slopes to test.
  std::optional<AdjustedFit> adjusted_;
  std::optional<Regression> unshrunk_;
  std::shared_ptr<ContrastErrors> tested_, posterior_;
  Clusters clusters_;
  double log_weights_ = 0;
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
  return around(tested_coefficients,
                identified.select(std_errors, missing) * critical_t(level, df_tests));
}

MatrixXd Inference::credible_intervals(double level) const {
  return around(posterior_means, posterior_errors * critical_t(level, df_posterior));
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
