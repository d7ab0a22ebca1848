#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ridgeback/chart.hpp"
#include "ridgeback/path.hpp"

/// Where a fit's error comes from when θ* is unknown.
namespace ridgeback {

/// The error to expect on the same rows with fresh noise, split into noise + bias + variance.
///
/// It assumes that y's mean is linear in the terms, that the noise is independent with one variance
/// (or one inversely proportional to the weights), and that λ was not chosen on these rows. Then
/// every number is unbiased, and so a small bias can come out negative. Whatever the terms cannot
/// express counts as noise.
struct RiskEstimate {
  /// The rows less the rank and the intercept. With none, σ² cannot be estimated, and all that
  /// depends on it is NaN.
  Index spare_rows = 0;
  Eigen::VectorXd noise;           ///< σ², one a target: least squares' RSS over `spare_rows`.
  Eigen::MatrixXd training_error;  ///< penalties × targets, as are the next three.
  Eigen::MatrixXd bias;            ///< The training error less σ²(n − 2df₁ + df₂)/n.
  Eigen::MatrixXd variance;        ///< σ²df₂/n
  Eigen::MatrixXd risk;            ///< Mallows' estimate, which is the sum of the three parts.
  /// What new rows cost beyond that: a held-out error less `risk`. It is 0 until it is added.
  Eigen::MatrixXd new_rows;

  void add_new_rows(const Eigen::MatrixXd& held_out_errors) { new_rows = held_out_errors - risk; }
};

/// At each of the penalties, in O(rank) for each penalty and target. `noise` is σ² if it is known.
[[nodiscard]] RiskEstimate estimate_risk(const Path& path, const Eigen::VectorXd& lambdas,
                                         std::optional<double> noise = {});
/// In one row, with each target at its penalty in the model.
[[nodiscard]] RiskEstimate estimate_risk(const Path& path, const Model& model);

struct FitWithRisk {
  Fit fit;
  RiskEstimate risk, risk_curve;  ///< At the model's penalty, and along its selection's curve.
  /// Empty unless the terms are about as many as the rows or more, so that the risks lack σ².
  VarianceShares shares;
};
/// For a fit that the path tuned.
[[nodiscard]] FitWithRisk with_risk(const Path& path, Fit fit);
/// `fit` without a given penalty. The risks are left empty after an iteration or folds, for so many
/// targets that they would cost as much as the fit, and where they alone would need a spectrum.
[[nodiscard]] FitWithRisk tune_with_risk(const Data& data, const Options& options = {});

/// One line that says which part dominates and what would help, or why that cannot be told. Any
/// `advice` takes the place of the usual.
[[nodiscard]] std::string dominant_error(double noise, double bias, double variance,
                                         Index spare_rows, const std::string& advice = "",
                                         double new_rows = 0);

/// The mean squared error to expect of a model that is fitted and tuned on more rows of the same
/// kind.
struct Forecast {
  double rows = 0;  ///< Infinite for the limit.
  double mse = 0;
  double low = 0, high = 0;  ///< A band for it.
};
/// A model's held-out mean squared error, and that figure's standard error.
struct StatedError {
  double mse = 0, standard_error = 0;
};
/// For each target at its penalty: with 2, 4 and 10 times the rows, and in the limit if the rows
/// are at least twice the rank.
[[nodiscard]] std::vector<std::vector<Forecast>> forecast_errors(
    const Path& path, const Eigen::VectorXd& lambdas, const std::vector<StatedError>& errors);
/// A rougher one without a limit, for a model of which only the degrees of freedom are known.
[[nodiscard]] std::vector<Forecast> forecast_errors(Index rows, double degrees_of_freedom,
                                                    StatedError error);

/// How far the held-out mean squared error rises if a column is dropped and the rest refitted.
struct Importance {
  std::string column;
  double mse_increase = 0, standard_error = 0;
};

/// What a report calls things. Names left out become "term 1" and "target 1".
struct Labels {
  std::string title;
  std::vector<std::string> terms;
  std::vector<std::string> targets;
  /// A row's position from 0 as the user counts, if rows were dropped on the way to the data.
  std::function<Index(Index)> position_of;
  /// Of the targets, for R², if the fit's folds test only some of the rows.
  Eigen::VectorXd tested_variances;
};

/// The report on a fit that `path` made of `data`, with a section for each of the first four
/// targets. Its size does not grow with the rows, and it says where they were sampled.
[[nodiscard]] Page diagnose(const Path& path, const Data& data, const Fit& fit,
                            const Labels& labels = {}, const Execution& execution = {});

namespace report {

/// `criterion` names the scores, of which lower is better. `errors` may be empty.
Chart validation_chart(const std::string& criterion, const Eigen::VectorXd& lambdas,
                       const Eigen::VectorXd& scores, const Eigen::VectorXd& errors, double fitted);

Chart risk_chart(const Eigen::VectorXd& lambdas, double noise, const Eigen::VectorXd& bias,
                 const Eigen::VectorXd& variance, const Eigen::VectorXd& new_rows, double fitted);

}  // namespace report

}  // namespace ridgeback
