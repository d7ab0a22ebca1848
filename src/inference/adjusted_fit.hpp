#pragma once

// A posterior that allows for the penalties having been chosen on the same rows.
//
// The best penalty for a weak term is often infinite, and a posterior at that penalty would be sure
// that the term is 0. So each penalty gets a prior: the share h = τ²/(τ² + σ²), where τ² is the
// variance that its terms add to a row, is uniform. The fit takes the penalties at the posterior's
// mode in log alpha, which is Morris's adjustment for density maximisation. It never shrinks a
// group below two degrees of freedom, so a term with a penalty of its own comes out much as in
// least squares. What remains unknown of the penalties is added by the delta method (Kass and
// Steffey).

#include "inference/regression.hpp"

namespace ridgeback::stats {

/// The first shape of each group's beta prior on h. It is 1, but a tenth for a group of details,
/// where 1 would make the intervals of a smooth curve about twice as wide as they need to be.
/// Throws InvalidInput unless the choice gives each of so many terms a group.
[[nodiscard]] VectorXd prior_shapes(const PenaltyChoice& choice, Index terms);

class AdjustedFit {
 public:
  /// Without groups, each target has its own adjusted penalty.
  AdjustedFit(const Regression& own, const PenaltyChoice& choice);

  [[nodiscard]] const Regression& regression() const { return regression_; }
  [[nodiscard]] bool has_groups() const { return !groups_.empty(); }
  /// The noise's variance in the engine's units, and the degrees of freedom of that estimate.
  [[nodiscard]] std::pair<double, double> noise(Index target) const;
  /// How far one posterior deviation of each log alpha moves the fit, in the coordinates of its
  /// InverseRoot and in units of the noise's deviation: directions × penalties.
  [[nodiscard]] MatrixXd moves(Index target) const;

 private:
  [[nodiscard]] Regression fit_one_penalty(const Regression& own);
  [[nodiscard]] Regression fit_groups(const Regression& own);

  std::vector<Index> groups_;
  VectorXd shapes_;
  VectorXd shares_;  // h for each group, or for each target.
  Regression regression_;
  // With groups: the penalised directions' rows for each, and the information on its log alpha.
  std::vector<MatrixXd> directions_;
  VectorXd information_;
};

/// The fit in which only the smooth terms have penalties, and adjusted ones. Without such terms it
/// is least squares. `adjusted` is null if the penalty of `own` was given.
[[nodiscard]] Regression unshrunk_fit(const Regression& own, const AdjustedFit* adjusted,
                                      const std::vector<SmoothTerm>& smooths);

}  // namespace ridgeback::stats
