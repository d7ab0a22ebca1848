#pragma once

#include <string>

#include "ridgeback/classifier.hpp"
#include "ridgeback/diagnosis.hpp"
#include "ridgeback/groups.hpp"
#include "ridgeback/path.hpp"
#include "table/account.hpp"
#include "table/schema.hpp"

namespace ridgeback::job {

/// The cells of one column that lie far from its other values.
struct OutlyingCells {
  std::string column;
  std::string place;  ///< Of the farthest, as in: houses.csv, line 12, column 5 ("area").
  std::string value;  ///< The farthest's.
  Index count = 0;
};

/// What a fit to classes adds. Shares are of the weight of the held-out rows.
struct Classification {
  Classifier classifier;
  Eigen::MatrixXd held_out_scores;
  bool is_balanced = false;
  double accuracy = 0;
  double baseline = 0;      ///< The accuracy of always giving the commonest answer.
  std::vector<Index> rows;  ///< In each class.
  Eigen::VectorXd recalls;  ///< The share of each class's rows that is predicted to be in it.
};

/// The error on rows that are held out in another way than for the stated one.
struct OtherError {
  enum class On { later_rows, new_groups };
  On on;
  table::Column column;         ///< Of the dates, or of the values that a group's rows share.
  Eigen::VectorXd mse;          ///< One a target.
  Eigen::VectorXd mse_of_mean;  ///< That of guessing the training rows' mean.
  double accuracy = 0;          ///< For classes.
  bool names_groups = false;    ///< Whether the column has labels or whole numbers.

  [[nodiscard]] static const char* name_of(On on) {
    return on == On::later_rows ? "later rows" : "new groups";
  }
  [[nodiscard]] const char* name() const { return name_of(on); }
};

/// All that a fit to a table reports.
struct Outcome {
  Options options;
  Fit fit;
  Index rows_read = 0;
  Index copies = 0;  ///< Rows that were held out together with an earlier one that they repeat.
  /// How the held-out error was found: exact leave-one-out, GCV's estimate of it, or folds.
  Criterion held_out_by = Criterion::leave_one_out;
  Eigen::VectorXd held_out_mse;  ///< One a target; not finite where it cannot be computed.
  Eigen::VectorXd held_out_mse_errors;
  /// The same for the options' score; empty if that is the squared error.
  Eigen::VectorXd held_out_scores;
  Eigen::VectorXd held_out_score_errors;
  std::optional<OtherError::On> held_out_on;  ///< If the folds follow time or keep groups whole.
  std::vector<OtherError> also_held_out;
  /// These two have a list for each target, or are empty.
  std::vector<std::vector<Forecast>> more_rows;
  std::vector<std::vector<Importance>> importance;
  RiskEstimate risk;        ///< At the model's penalty.
  RiskEstimate risk_curve;  ///< Along the selection's curve, if there is one.
  VarianceShares shares;    ///< Empty unless there is no row to spare for the risk's σ².
  Index folds = 0;  ///< How many found the held-out error, if it was folds. One is a hold-out.
  std::optional<double> max_norm;      ///< If the penalty is the one equivalent to this bound.
  std::optional<GroupedModel> groups;  ///< If each group of terms has its own penalty.
  table::Account account;
  std::vector<std::string> leaks;       ///< A sentence for each target that the features give away.
  std::vector<OutlyingCells> outliers;  ///< The worst column first.
  /// Outlying rows that the held-out error passes over, where no selection has found that error.
  std::vector<Outlier> wild_rows;
  std::vector<std::string> unjudged_rows;  ///< The places of those that were never held out.
  std::vector<std::string> warnings;       ///< Beyond those that the fit itself shows.

  std::optional<Classification> classification;  ///< The fit is then of the coded classes.

  /// Of the held-out rows' targets; empty if all rows are held out.
  Eigen::VectorXd tested_variances;

  // Where a formula's errors were measured on held-out rows of their own.
  std::optional<double> plain_mse;  ///< Plain ridge's on the same rows, after a search.
  Index sampled_rows = 0;           ///< Unless all were used.
  Eigen::MatrixXd some_held_out;    ///< Predictions and targets in two columns, for a chart.

  /// The wild rows, or else the selection's outliers.
  [[nodiscard]] std::vector<Outlier> never_held_out() const;
  /// What those would have dictated.
  [[nodiscard]] const char* at_stake() const {
    return wild_rows.empty() ? "the penalty" : "the held-out error";
  }
  /// An iteration has no spectrum to estimate it from.
  [[nodiscard]] bool has_risk() const { return risk.noise.size() > 0; }
  /// Which part of the error is the largest, and what to try.
  [[nodiscard]] std::string dominant_error(Index target) const;

  [[nodiscard]] double held_out_r2(Index target) const {
    const auto& variances = tested_variances.size() > 0 ? tested_variances : fit.target_variances;
    return 1 - held_out_mse[target] / variances[target];
  }
};

/// Of lost accuracy, and of a best penalty at the edge of the user's grid.
[[nodiscard]] std::vector<std::string> warnings_of(const Outcome& outcome);

}  // namespace ridgeback::job
