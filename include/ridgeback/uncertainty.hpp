#pragma once

#include <map>
#include <string>

#include "ridgeback/array.hpp"

namespace ridgeback {

/// What the prediction intervals of one target need beside the coefficients. All is in the user's
/// units. A row φ has the coordinates u = [1, φ − centre]·root, and ‖u‖² is the posterior variance
/// of its mean over the noise's, as far as φ lies in the span of the training rows.
struct Uncertainty {
  Eigen::VectorXd centre;
  Eigen::MatrixXd root;       ///< (1 + terms) × directions
  Eigen::VectorXd shrinkage;  ///< Σⱼ shrinkageⱼuⱼ² is the same for the sampling variance.

  /// The part of (φ − centre)·free_scales outside `span` is what the data say nothing about. The
  /// scale is 0 for an identified term, and `span` has no columns if all are.
  Eigen::VectorXd free_scales;
  Eigen::MatrixXd span;
  double rounding = 0;  ///< Such a part is no more than rounding up to this norm.
  double alpha = 0;
  /// Terms without a penalty have no prior. A row first loses what they explain of it,
  /// (φ − centre)·flat_solver·flat_overlapsᵀ, and is unbounded if any of them is left. Their
  /// `flat_scales` are 1 over their spread; the other terms have 0.
  Eigen::MatrixXd flat_solver, flat_overlaps;
  Eigen::VectorXd flat_scales;

  /// The noise of a row of weight 1, and the degrees of freedom of that estimate.
  double noise_deviation = 0;
  double noise_df = 0;
  double posterior_deviation = 0;
  double posterior_df = 0;

  /// Some training rows' leave-one-out errors |e|√w, rising. Leaving out the i-th of them lowers
  /// a prediction by u·held_out_shifts.col(i).
  Eigen::VectorXd held_out_errors;
  Eigen::MatrixXd held_out_shifts;

  /// Empty unless those errors change with the prediction. They are then divided by a scale that is
  /// piecewise linear through these points, and a new row's are multiplied by its own.
  Eigen::VectorXd scale_knots, scales;
  double is_never_negative = 0;  ///< 1 if, with such a scale, no training target was below 0.

  /// Empty unless the rows chose the penalty. The fields above then describe a posterior that
  /// allows for that choice, and these are its coefficients, on which intervals are centred.
  Eigen::VectorXd posterior_mean;
  /// The coefficients of the fit that the rows were left out of; empty if they are the model's.
  Eigen::VectorXd jackknife_coefficients;
  /// An error in every row's mean that the coefficients' errors do not account for.
  double mean_deviation = 0;
  /// That of a new row without one: the median of the training observations' precisions.
  double typical_weight = 1;

  /// The scale at a prediction.
  [[nodiscard]] double scale_at(double prediction) const;
  /// Gives the jackknife the errors of other held-out predictions, such as those of later rows.
  /// `shifts` are as held_out_shifts, or empty for none.
  void set_held_out(const Eigen::VectorXd& predictions, const Eigen::VectorXd& targets,
                    const Eigen::VectorXd& weights, const Eigen::MatrixXd& shifts = {});

  /// Of the coefficients, without the intercept, under a penalty: terms × terms.
  [[nodiscard]] Eigen::MatrixXd posterior_covariance() const;

  /// The fields as named matrices, for storing.
  using Parts = std::map<std::string, Eigen::MatrixXd>;
  [[nodiscard]] Parts parts() const;
  /// Throws InvalidInput if a part is missing or does not fit the others.
  [[nodiscard]] static Uncertainty from(const Parts& parts);
};

}  // namespace ridgeback
