#pragma once

#include "solvers/direct/decomposition.hpp"
#include "validation/folds/validator.hpp"

namespace ridgeback::engine {

/// Each fold's decomposition, kept for other targets.
using FoldSpectra = std::vector<std::optional<Decomposition>>;

/// Ridge on folds. Each learns its own centring and scales, and holds alpha fixed.
///
/// Tall data is read once: the rows fall into parts that no fold divides, and each training or
/// test set is a merger of these parts' summaries.
class CrossValidation {
 public:
  /// The folds stay borrowed. Throws InvalidInput if one is empty or names a row out of range.
  /// So does `kept`, if given, which has a place for each fold.
  CrossValidation(const Rows& rows, const Objective& objective, const Folds& folds,
                  FoldSpectra* kept = nullptr);

  /// Those that the folds count, with any of weight 0.
  [[nodiscard]] const Rows& rows() const { return rows_; }
  /// The system of all rows.
  [[nodiscard]] System whole() const;
  /// The mean of the folds' scores at the user's alphas, and its standard error over the folds.
  [[nodiscard]] Curve validate(const Decomposition& whole, const Tuning& tuning,
                               const VectorXd& alphas) const;
  /// Predictions for a fold's test rows, in y's units: rows × (penalties · targets) or, with
  /// `paired`, rows × targets with target k at alphas[k].
  [[nodiscard]] MatrixXd predictions(Index fold, const VectorXd& alphas, bool paired) const;

  /// Whether the folds' errors are found from the whole decomposition, without refitting.
  [[nodiscard]] bool leaving_out_pays(const Decomposition& whole, Index penalties) const;

 private:
  /// The parts that make up some rows.
  [[nodiscard]] std::vector<const System*> parts_of(const std::vector<Index>& rows) const;
  /// For the user's alphas from `least_alpha` up.
  [[nodiscard]] Decomposition trained(Index fold, double least_alpha) const;

  /// Whether the scores need only each fold's Σ we².
  [[nodiscard]] bool squares_suffice(Score score) const;
  /// For many targets: some folds' scores from the whole's projections, where that keeps the
  /// promise. `of_terms` has the same folds, and rows with a single target.
  [[nodiscard]] std::vector<Averages> borrowed_scores(const CrossValidation& of_terms,
                                                      const Decomposition& whole, Range some,
                                                      Score score, const VectorXd& alphas) const;
  [[nodiscard]] Averages refit_scores(Index fold, const Rows& test, Score score,
                                      const VectorXd& alphas) const;
  void summarise_parts();

  Rows rows_;
  Objective objective_;
  const Folds& folds_;
  FoldSpectra* kept_;
  std::vector<System> parts_;  // Empty where merging does not apply.
  std::vector<int> part_of_row_;
};

}  // namespace ridgeback::engine
