#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ridgeback/path.hpp"
#include "ridgeback/uncertainty.hpp"

namespace ridgeback {

enum class WeightKind {
  precisions,  ///< Row i is one observation, whose noise has the variance σ²/wᵢ.
  counts,      ///< Row i stands for wᵢ equal observations.
};

/// What is assumed of the noise. hc0 to hc3 let its variance differ from row to row, and
/// `cluster` also lets the rows of a cluster be correlated.
enum class Covariance { classical, hc0, hc1, hc2, hc3, cluster };

/// "classical", "HC0" to "HC3" or "cluster".
[[nodiscard]] const char* name_of(Covariance covariance);
/// The reverse, in either case. Throws InvalidInput for another name.
[[nodiscard]] Covariance covariance_named(const std::string& name);

/// How the path's rows chose the penalty, if they did. Tests and intervals then allow for that.
struct PenaltyChoice {
  bool was_chosen = false;
  /// If groups of terms each had a penalty chosen, each term's group, from 0. The path's penalty
  /// factors then hold those penalties.
  std::vector<Index> groups;
  /// The groups that only add detail to another, as the finer bands of a smooth term do. They are
  /// expected to matter less often, so less is allowed for them.
  std::vector<Index> detail_groups;
};

/// A line of a regression table: a weighted sum of the intercept and some terms' coefficients.
struct Contrast {
  std::string name;
  double intercept = 0;
  std::vector<std::pair<Index, double>> terms;  ///< Each term's position, and its weight.
};

/// Terms that make up one curve or surface, and are tested together.
struct SmoothTerm {
  std::string name;
  std::vector<Index> terms;
};

/// The test of a smooth term against its being 0. The last three are NaN if the other terms leave
/// nothing of it to test.
struct SmoothTest {
  std::string name;
  double degrees_of_freedom = 0;  ///< Those that it takes up in the model.
  double df = 0;                  ///< The F test's numerator's.
  double f_value = 0;
  double p_value = 0;
};

struct InferenceOptions {
  Covariance covariance = Covariance::classical;
  WeightKind weights = WeightKind::precisions;
  MatrixView clusters;  ///< rows × 1; rows with equal numbers form a cluster.
  bool with_covariance_matrix = false;
  /// If given, a model that the path must reproduce at the penalty, or `infer` throws InvalidInput.
  const Model* fitted_model = nullptr;
  PenaltyChoice choice;
  /// The table's lines. By default they are the intercept and each term outside the smooth ones.
  std::optional<std::vector<Contrast>> contrasts;
  /// Each is measured from its mean, which counts towards the intercept.
  std::vector<SmoothTerm> smooths;
};

/// The regression table of one target. Its vectors have an entry for each of the options'
/// contrasts, and by default start with the intercept, if there is one.
///
/// With a given penalty the errors are those of a biased estimator about its own mean. A NaN always
/// has its cause in `warnings`.
struct Inference {
  Covariance covariance = Covariance::classical;
  bool has_intercept = true;
  double alpha = 0;
  bool has_own_penalties = false;  ///< Groups of terms have them, in place of `alpha`.
  /// The errors, tests and confidence intervals are those of a fit in which only smooth terms have
  /// a penalty. It is so if the penalty was chosen, or if there are a penalty and smooth terms.
  bool tests_unshrunk = false;

  Eigen::VectorXd coefficients;
  /// What the errors, tests and confidence intervals belong to: that fit's, or else `coefficients`.
  Eigen::VectorXd tested_coefficients;
  /// False where other values of the coefficient fit as well. It then has no t or p value, and
  /// without a penalty no standard error.
  Eigen::Array<bool, Eigen::Dynamic, 1> identified;
  Eigen::VectorXd std_errors;
  Eigen::VectorXd t_values;
  Eigen::VectorXd p_values;           ///< Two-sided.
  Eigen::MatrixXd covariance_matrix;  ///< Empty unless asked for.
  /// The centres and scales of Student's t that the posterior gives each coefficient. The centres
  /// are `coefficients` unless the penalty was chosen.
  Eigen::VectorXd posterior_means;
  Eigen::VectorXd posterior_errors;
  std::vector<SmoothTest> smooths;

  double observations = 0;
  Index clusters = 0;
  double df_model = 0;  ///< The F test's numerator's.
  double df_resid = 0;  ///< tr (I − H)², H being the hat matrix.
  double df_tests = 0;  ///< Of t, and of the F test's denominator.
  double df_posterior = 0;
  double residual_deviation = 0;  ///< Of a row of weight 1.
  double r_squared = 0;           ///< Uncentred without an intercept.
  double adjusted_r_squared = 0;
  double f_value = 0;  ///< Against all slopes being 0; Wald's, unless the errors are classical.
  double f_p_value = 0;
  double log_likelihood = 0;
  double aic = 0;
  double bic = 0;

  std::vector<std::string> notes;     ///< What the figures assume.
  std::vector<std::string> warnings;  ///< Why some are missing or mean little. Show them.

  /// Lower and upper ends in two columns. They throw InvalidInput unless 0 < level < 1.
  [[nodiscard]] Eigen::MatrixXd confidence_intervals(double level = 0.95) const;
  [[nodiscard]] Eigen::MatrixXd credible_intervals(double level = 0.95) const;

  /// The table in statsmodels' layout. `names` has one name for each coefficient.
  [[nodiscard]] std::string table(const std::string& target, const std::vector<std::string>& names,
                                  double level = 0.95) const;
};

/// One result a target, for one penalty or one for each target. Throws InvalidInput if the fit
/// leaves no residual degrees of freedom, for fewer than two clusters, for counts that are not
/// whole, and if HC2 or HC3 meets a row of leverage 1.
[[nodiscard]] std::vector<Inference> infer(const Path& path, const Penalties& penalty,
                                           const InferenceOptions& options = {});

/// rows × targets, and 0 for a row of weight 0. With counts, each is that of one observation.
struct RowInfluence {
  Eigen::MatrixXd leverages;
  Eigen::MatrixXd cooks_distances;
};

[[nodiscard]] RowInfluence influence(const Path& path, const Penalties& penalty,
                                     WeightKind weights = WeightKind::precisions);

/// What `predict_intervals` needs, one a target.
[[nodiscard]] std::vector<Uncertainty> uncertainties(const Path& path, const Penalties& penalty,
                                                     WeightKind weights = WeightKind::precisions,
                                                     const PenaltyChoice& choice = {});

enum class IntervalKind {
  classical,  ///< Student's t, for Gaussian noise. Unbounded where least squares knows nothing.
  bayesian,   ///< The posterior predictive distribution, with the penalty as the prior.
  jackknife,  ///< Jackknife+, from the leave-one-out errors, for noise of any distribution.
};

struct IntervalOptions {
  IntervalKind kind = IntervalKind::classical;
  double level = 0.95;
  bool of_mean = false;  ///< For the row's expected value, leaving out its noise.
  MatrixView weights;    ///< The new rows' precisions; empty for the training rows' median.
};

/// rows × targets.
struct Intervals {
  Eigen::MatrixXd predictions;
  Eigen::MatrixXd lower;
  Eigen::MatrixXd upper;
  Eigen::MatrixXd std_errors;  ///< Empty for the jackknife.
};

/// Throws InvalidInput if the training rows were too few for the jackknife's level.
[[nodiscard]] Intervals predict_intervals(const Model& model,
                                          const std::vector<Uncertainty>& uncertainties,
                                          const Design& x, const IntervalOptions& options = {},
                                          const Execution& execution = {});

/// Model::save, adding the uncertainties, if any. They hold up to 10,000 rows in transformed form.
void save(const Model& model, const std::vector<Uncertainty>& uncertainties,
          const std::filesystem::path& file);
/// Those that were saved with a model; none if it was saved alone.
[[nodiscard]] std::vector<Uncertainty> load_uncertainties(const std::filesystem::path& file);

}  // namespace ridgeback
