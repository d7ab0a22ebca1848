#pragma once

#include <memory>

#include "ridgeback/dependence.hpp"

namespace ridgeback {

namespace engine {
class Decomposition;
struct Rows;
}  // namespace engine

/// Each row's prediction by the model fitted without it, and its leverage.
struct HeldOut {
  /// rows × (penalties · targets), in y's units; column l·targets + k has penalty l and target k.
  Eigen::MatrixXd predictions;
  Eigen::MatrixXd leverages;  ///< rows × penalties, with the intercept's share.
};

/// How each target's variance divides if the penalised coefficients are independent draws of one
/// size, by restricted maximum likelihood. Unlike least squares, that needs no row to spare.
struct VarianceShares {
  Eigen::VectorXd noise;  ///< σ²
  /// The penalised terms' share of what the intercept and the unpenalised ones leave: for
  /// genotypes, the heritability.
  Eigen::VectorXd explained;
  Eigen::VectorXd standard_errors;  ///< Of that share.
};

/// For each of the options' folds, its test rows' predictions by the model fitted on its training
/// rows, at each of the options' penalties, laid out as in HeldOut. With `per_target`, target k
/// takes penalty k, and each matrix is rows × targets.
[[nodiscard]] std::vector<Eigen::MatrixXd> fold_predictions(const Data& data,
                                                            const Options& options,
                                                            bool per_target);

/// Whether a few losses dominate the curve somewhere. If not, outliers are not worth a pass.
[[nodiscard]] bool has_dominant_losses(const Curve& curve);
/// The rows whose target is outlying, the farthest first.
[[nodiscard]] std::vector<Outlier> outlying_targets(const Data& data,
                                                    const Execution& execution = {});
/// The same folds without these rows among their tests. Their training rows stay as they are, since
/// a row that joined them could come from a fold's own group or its future.
[[nodiscard]] Folds never_testing(Folds folds, const std::vector<Outlier>& outliers);

/// One factorisation of the data, which then answers for every penalty.
///
/// Φ below is the design as the penalty sees it: centred and scaled as the objective says, with
/// row i multiplied by √wᵢ; y is centred and weighted alike. Φ = U S Vᵀ, cut at the rank.
/// The data stays borrowed while the path lives. Use a path from one thread at a time.
class Path {
 public:
  /// Any `copies` are held out together, and count once among its rows.
  explicit Path(const Data& data, const Objective& objective = {}, const Execution& execution = {},
                Copies copies = {});
  Path(Path&&) noexcept;
  Path& operator=(Path&&) noexcept;
  ~Path();

  /// The path of the same rows for other targets, which stay borrowed too. Nothing is factored
  /// again, and the paths made so share the factorisations of the folds that they tune on. They
  /// count as one path among threads.
  [[nodiscard]] Path with_targets(const MatrixView& y) const;

  /// The model at one penalty, or at one for each target.
  [[nodiscard]] Fit fit(const Penalties& penalty) const;
  /// The model at the penalty that tuning chooses.
  [[nodiscard]] Fit tune(const Tuning& tuning = {}) const;
  /// The alphas that the search takes for a score of the caller's own. `evaluate` gives the scores
  /// and their standard errors at some alphas, and is asked once.
  [[nodiscard]] Eigen::VectorXd search(const std::function<Curve(const Eigen::VectorXd&)>& evaluate,
                                       bool per_target) const;
  /// The outlying rows that such a score should pass over. It has no known zero to measure a gain
  /// from, so the squared error decides.
  [[nodiscard]] std::vector<Outlier> dictating_rows(const Folds& folds) const;
  /// The criterion at each of the penalties.
  [[nodiscard]] Curve validate(Criterion criterion, const Penalties& grid) const;
  /// Exact leave-one-out, row by row, at each of the penalties.
  [[nodiscard]] HeldOut held_out(const Penalties& grid) const { return held_out_rows(grid, {}); }
  /// The same for the given rows alone, in their order; for all if there are none.
  [[nodiscard]] HeldOut held_out_rows(const Penalties& grid, const std::vector<Index>& rows) const;
  /// The same with target k at penalty k: rows × targets predictions.
  [[nodiscard]] Eigen::MatrixXd held_out_per_target(const Penalties& penalty) const;

  [[nodiscard]] VarianceShares variance_shares() const;

  [[nodiscard]] const Objective& objective() const;
  [[nodiscard]] Index rows() const;  ///< Of positive weight.
  [[nodiscard]] Index copies() const;
  [[nodiscard]] Index rank() const;
  [[nodiscard]] double total_weight() const;
  /// μⱼ = sⱼ²/W, the eigenvalues of Σ̂ = ΦᵀΦ/W: `rank` of them, falling.
  [[nodiscard]] Eigen::VectorXd eigenvalues() const;
  /// V: terms × rank.
  [[nodiscard]] Eigen::MatrixXd directions() const;
  /// V·components as coefficients in the user's units, without forming V: one column each.
  [[nodiscard]] Eigen::MatrixXd coefficients_of(const Eigen::MatrixXd& components) const;
  /// uⱼᵀy/√W: rank × targets. Ridge's coefficient along vⱼ is that times √μⱼ/(μⱼ + λ).
  [[nodiscard]] Eigen::MatrixXd projections() const;
  /// Least squares' training error Σ wᵢrᵢ²/W, one a target. A penalty λ adds
  /// Σⱼ (projectionⱼ · λ/(μⱼ + λ))² to it.
  [[nodiscard]] Eigen::VectorXd least_squares_errors() const;

  [[nodiscard]] Index given_rows() const;  ///< Those of weight 0 included.
  /// For the library's own use: a path on rows that are checked already, and the factorisation.
  Path(const engine::Rows& rows, const Objective& objective);
  [[nodiscard]] const engine::Decomposition& decomposition() const;

 private:
  struct State;
  explicit Path(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace ridgeback
