#pragma once

// A posterior that allows for the penalties having been chosen on the same rows.
//
// The best penalty for a weak term is often infinite, and a posterior at that penalty would be sure
// that the term is 0. So each penalty gets a prior: the share h = τ²/(τ² + σ²), where τ² is the
// variance that its terms add to a row, is uniform. The fit takes the penalties at the posterior's
// mode in log alpha, which is Morris's adjustment for density maximisation. It never shrinks a group
// below two degrees of freedom, so a term with a penalty of its own comes out much as in least
// squares. What remains unknown of the penalties is added by the delta method (Kass and Steffey).

#include "stats/regression.hpp"

namespace ridgeback::stats {

class AdjustedFit {
 public:
  /// `groups` are as in PenaltyChoice. With none, each target has its own adjusted penalty. Throws
  /// InvalidInput unless each term has a group.
  AdjustedFit(const Regression& own, std::vector<Index> groups);

  [[nodiscard]] const Regression& regression() const { return regression_; }
  [[nodiscard]] bool has_groups() const { return !groups_.empty(); }
  /// How far one posterior deviation of each log alpha moves the fit, in the coordinates of its
  /// InverseRoot and in units of the noise's deviation: directions × penalties.
  [[nodiscard]] MatrixXd moves(Index target) const;

 private:
  [[nodiscard]] Regression fit_one_penalty(const Regression& own);
  [[nodiscard]] Regression fit_groups(const Regression& own);

  std::vector<Index> groups_;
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
