#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ridgeback/array.hpp"
#include "ridgeback/design.hpp"
#include "ridgeback/execution.hpp"
#include "ridgeback/folds.hpp"
#include "ridgeback/iteration.hpp"
#include "ridgeback/model.hpp"

namespace ridgeback {

/// Borrowed and never written to. A sparse X is never made dense, though its entries may be copied
/// into the other format.
struct Data {
  Design x;            ///< rows × features, dense or sparse
  MatrixView y;        ///< rows × targets
  MatrixView weights;  ///< rows × 1, none negative; empty for equal weights
};

/// The objective is  (1/W) Σ wᵢ (yᵢ − b − φᵢᵀθ)² + λ‖θ‖²  with W = Σ wᵢ; b is never penalised.
struct Objective {
  bool fit_intercept = true;
  /// Penalise the coefficients of terms scaled to unit weighted deviation.
  bool standardize = false;
  /// φ holds the powers 1 to `degree` of each feature.
  int degree = 1;
  /// φ in place of the powers; see features.hpp.
  std::shared_ptr<const FeatureMap> map;
  /// pⱼ in the penalty λ Σ pⱼθⱼ², one for each term; 0 leaves it unpenalised. Empty for all 1.
  Eigen::VectorXd penalty_factors;
  /// Lets a fit on wide data with many targets return Fit::factors in place of coefficients.
  bool may_factor_coefficients = false;
};

/// Values of the penalty, as λ or as scikit-learn's alpha = Wλ. 0 is least squares.
struct Penalties {
  enum class Unit { lambda, alpha };
  Unit unit = Unit::lambda;
  std::vector<double> values;

  static Penalties lambda(std::vector<double> values) { return {Unit::lambda, std::move(values)}; }
  static Penalties alpha(std::vector<double> values) { return {Unit::alpha, std::move(values)}; }
};

enum class Criterion {
  leave_one_out,  ///< Σ wᵢeᵢ²/W, eᵢ being row i's error after a refit without it.
  gcv,            ///< The same with every leverage replaced by their mean.
  evidence,       ///< A falling function of the marginal likelihood, in y's units squared.
  folds,          ///< The error on the test rows of folds, by the models fitted without them.
};

/// What leave-one-out and folds judge by. A curve holds the last three negated.
enum class Score {
  squared_error,
  absolute_error,
  r2,
  correlation,  ///< Pearson's; 0 where the predictions or the target are constant.
  accuracy,     ///< The class is the largest target, or a single target's sign.
};

/// How to choose the penalty.
struct Tuning {
  Criterion criterion = Criterion::leave_one_out;
  /// The candidates. With none, the search spans the spectrum and finds the optimum.
  Penalties grid;
  /// Choose for each target on its own.
  bool per_target = false;
  /// Take the largest penalty whose score is within one standard error of the best.
  bool one_standard_error = false;
  /// If there are any, they take the place of leave-one-out. Each learns its own centring and
  /// scales, and holds alpha fixed.
  Folds folds;
  Score score = Score::squared_error;
  /// Weigh each fold's score by its test rows' weight, which makes the squared error Σ wᵢeᵢ²/W over
  /// all of them. scikit-learn takes the plain mean.
  bool weigh_folds = true;
};

struct Options {
  Objective objective;
  /// One value, or one for each target. With none, `tuning` chooses.
  Penalties penalty;
  Tuning tuning;
  Execution execution;
  /// Allow no negative coefficient. The penalty is then tuned on folds.
  bool positive = false;
  /// Conjugate gradients tune on folds, and so does `automatic` where the data is too large to
  /// factor; the selection's curve then says so.
  Solver solver = Solver::automatic;
  Iteration iteration;
};

/// A criterion along the penalty; lower is better. A user's grid keeps its order, and the points
/// of a search rise.
struct Curve {
  Criterion criterion = Criterion::leave_one_out;
  Eigen::VectorXd lambdas;
  Eigen::VectorXd alphas;
  Eigen::MatrixXd scores;           ///< penalties × targets
  Eigen::MatrixXd standard_errors;  ///< penalties × targets
  /// Empty unless the data is too ill-conditioned for some score to have the promised accuracy.
  std::string accuracy_warning;
  Index folds = 0;                     ///< How many ran, for that criterion. One is a hold-out.
  Score score = Score::squared_error;  ///< What leave-one-out or the folds judged by.

  /// The score that a shared penalty minimises: the targets' mean (geometric, for evidence).
  [[nodiscard]] Eigen::VectorXd joint_scores() const;
  /// Its standard error, taking the targets' noise as independent.
  [[nodiscard]] Eigen::VectorXd joint_standard_errors() const;
};

/// Where the best penalty lies among those tried.
enum class Edge { inside, lowest, highest };

/// A term's or a target's value in one row, far beyond its values in the other rows.
struct Outlier {
  Index row = 0;
  Index term = 0;  ///< Target k is given as −1 − k.
  double value = 0;
};

/// What tuning found. The vectors have one entry a target.
struct Selection {
  Curve curve;
  Eigen::VectorXd scores;  ///< At the model's penalty.
  Eigen::VectorXd standard_errors;
  Eigen::VectorXd best_lambdas;    ///< Where the score is least.
  Eigen::VectorXd one_se_lambdas;  ///< The choice of the one-standard-error rule.
  /// Not `inside` when the best penalty is at an end of the user's grid of two or more, other
  /// than 0: a wider grid may do better.
  std::vector<Edge> edges;
  /// Empty unless a few rows would have dictated the penalty of a search without a grid. They are
  /// then fitted but never held out, so the scores above are those of the other rows.
  std::vector<Outlier> outliers;
  /// How many rows were held out together with an earlier one that they repeat; see dependence.hpp.
  Index copies = 0;
};

/// What ran.
struct Report {
  std::string side;  ///< "columns" (d × d, for tall data) or "rows" (n × n, for wide data).
  /// Direct: "cholesky", "eigen", "svd", "jacobi" or "tridiagonal". Iterative: "cg", "sgd",
  /// "coordinate_descent" or "working_sets".
  std::string method;
  Scalar precision = Scalar::float64;  ///< Of the Gram matrix.
  int refinement_steps = 0;
  Device device = Device::cpu;
  int threads = 1;
  /// Empty when the promised accuracy was reached; otherwise what fell short. Show it to the user.
  std::string accuracy_warning;
  std::optional<Convergence> convergence;  ///< Absent after a direct solve.
};

/// Coefficients as left·right, which for wide data and many targets is far smaller than they are.
struct Factors {
  Array left;   ///< features × fewer than the rows
  Array right;  ///< as many × targets

  /// What Model::predict gives with these coefficients, without forming them.
  [[nodiscard]] Array predict(const Design& x, const Eigen::VectorXd& intercepts,
                              const Execution& execution = {}) const;
  [[nodiscard]] Array coefficients(const Execution& execution = {}) const;
};

struct Fit {
  static constexpr Index unknown_rank = -1;  ///< After an iteration, or if a penalty hid it.

  Model model;
  Index rows = 0;  ///< Of positive weight.
  double total_weight = 0;
  Index rank = 0;  ///< Of the terms, centred if there is an intercept, which is not counted.
  Eigen::VectorXd term_deviations;  ///< Weighted, with divisor W.
  /// The error of the model without terms: about the mean, or about 0 without an intercept.
  Eigen::VectorXd target_variances;
  /// df₁ with the intercept, one a target. Empty if the fit needed no spectrum; see Path::fit.
  Eigen::VectorXd degrees_of_freedom;
  std::optional<Selection> selection;  ///< Absent if the penalty was given.
  Report report;
  /// If present, the model's coefficients are empty; see Objective::may_factor_coefficients.
  std::optional<Factors> factors;
};

/// Least squares or ridge regression, by the fastest route that keeps the accuracy promise.
/// Where the solution is not unique, returns the one of least norm.
/// Throws InvalidInput for shapes that disagree, non-finite values and unusable weights.
[[nodiscard]] Fit fit(const Data& data, const Options& options = {});

/// Each target's, as the model has it.
[[nodiscard]] inline Penalties penalty_of(const Model& model) {
  return Penalties::alpha({model.alphas.begin(), model.alphas.end()});
}

}  // namespace ridgeback
