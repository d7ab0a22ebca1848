#pragma once

// Ridge regression on a formula's terms, with a penalty for each. It reads the rows once.

#include <map>
#include <memory>

#include "ridgeback/inference.hpp"
#include "terms/formula/basis/layout.hpp"
#include "validation/groups/group_evidence.hpp"

namespace ridgeback::engine {
class System;
}

namespace ridgeback::formula {

/// The fit at some penalties. All is in the user's units, with one entry a term.
struct TermFit {
  Eigen::VectorXd coefficients;
  double intercept = 0;
  Eigen::VectorXd alphas;  ///< Finite, though vast where a term has shrunk to nothing.
  Eigen::VectorXd degrees_of_freedom;
  Eigen::MatrixXd root;  ///< rootᵀ·root is the coefficients' posterior covariance.
};

/// The choice of a penalty for each term of a formula, numbered in order of appearance.
[[nodiscard]] PenaltyChoice own_penalties(const FormulaTerms& terms);

class TermProblem {
 public:
  /// `data` has the terms as its X, and one target.
  TermProblem(const FormulaTerms& terms, const Data& data, const Objective& objective,
              const Execution& execution);

  /// The penalties that maximise the evidence, from those known by Part::penalty.
  [[nodiscard]] TermFit tune(engine::GroupSearch search,
                             const std::map<std::string, double>& start = {}) const;
  /// At one penalty for all. Where least squares has no single answer, the band shows it.
  [[nodiscard]] TermFit at(double alpha) const;
  /// Widens the band of a fit whose penalties were chosen on these rows. Its root becomes that of
  /// the fit's mean squared error under the posterior of inference/adjusted_fit.hpp.
  void allow_for_choice(TermFit& fit, const Execution& execution) const;

  /// The engine's fit at the same penalties, which is checked, and refined on the rows if need be.
  /// The data has to be there still.
  [[nodiscard]] Fit checked(const TermFit& fit) const;

 private:
  [[nodiscard]] TermFit solve(const Eigen::VectorXd& group_alphas) const;

  int threads_;
  std::vector<std::string> labels_;
  std::vector<bool> is_product_;           // Each group: whether its term has several columns.
  engine::GroupedSummary summary_;         // Of the terms divided by their units.
  Eigen::VectorXd units_, means_, sizes_;  // The last is the mean of diag ΦᵀΦ in each group.
  Eigen::VectorXd prior_shapes_;
  double target_mean_ = 0;
  std::shared_ptr<const engine::System> system_;
};

}  // namespace ridgeback::formula
