#pragma once

#include "system/columns.hpp"
#include "system/covariates.hpp"
#include "system/planner.hpp"

namespace ridgeback::engine {

struct Centred;

/// The problem on its smaller side, in the engine's units: (AᵀA + α·diag(metric)⁻²) z = right.
///
/// In the primal form A is the centred design with rows scaled by √w, z holds the coefficients
/// and right = AᵀY. In the dual form A is the transpose of that design times the terms' metric,
/// the metric of z is 1, right = Y, and the coefficients are the terms' metric times Az. There the
/// intercept is removed by the reflection that takes √w to the last axis, which comes to a
/// particular shift of the other rows.
class System {
 public:
  /// `scales`, if given, are another system's `kept_scales`, and replace the objective's own.
  System(const Rows& rows, const Objective& objective, const Plan& plan, VectorXd scales = {});

  /// The primal form of `rows`, from centred summaries of disjoint parts that make them up.
  System(const Rows& rows, const Objective& objective, const std::vector<const System*>& parts);
  /// The same from the summary of them all; see scatter.hpp.
  System(const Rows& rows, const Objective& objective, const Centred& summary,
         VectorXd scales = {});

  /// In the primal form, puts the penalty on scales[j]·θⱼ instead. A scale of 0 leaves a term
  /// out.
  void rescale(VectorXd new_scales);
  /// Takes the same rows with other targets. In the primal form, `right` is left to the caller.
  void take_targets(const Rows& other);
  /// Reads the rows again for a Gram matrix in double.
  void raise_precision();

  [[nodiscard]] const Backend& backend() const { return *rows.backend; }
  [[nodiscard]] bool wide() const { return plan.form == Form::dual; }
  /// Whether the Gram matrix is supplied; see kernel_side.hpp.
  [[nodiscard]] bool is_kernel() const { return wide() && rows.is_kernel; }
  [[nodiscard]] Index length() const { return wide() ? rows.terms : rows.rows; }
  [[nodiscard]] Index order() const {
    return wide() ? rows.rows - Index{objective.fit_intercept} : rows.terms;
  }
  [[nodiscard]] VectorXd internal_alphas(const VectorXd& user_alphas) const {
    // Long before the covariates would feel a penalty, it has left nothing of the other terms.
    const double largest = covariate_terms.empty() ? 1e200 : covariate_metric * rows.total_weight;
    return (user_alphas.array() == 0).select(0, (user_alphas / alpha_unit).cwiseMin(largest));
  }
  /// What makes a refit on other rows penalise the terms as this system does.
  [[nodiscard]] VectorXd kept_scales() const;
  /// `root_weights` on the host, or ones without weights.
  [[nodiscard]] VectorXd host_roots() const;
  /// A pass over the rows of A, on which each worker keeps `bytes` of sums.
  [[nodiscard]] Pass pass(Index bytes = 0) const;
  /// Memory for a block of A, with `extra` more columns.
  MatrixView room_for(Scratch& scratch, Index length, Scalar scalar, Index extra = 0) const;
  /// Writes rows of A. In the dual form, `terms` may give the terms other scales.
  void read(Reader& reader, Range block, const linalg::Output& target,
            const Packing* terms = nullptr) const;
  /// Writes rows of Y, centred and weighted like the design.
  void read_targets(Reader& reader, Range block, Range targets, const linalg::Output& target) const;
  /// For the dual form: the terms' packing, with the given scales on top of the units.
  [[nodiscard]] Packing reflected(Part part, const VectorXd& scales) const;
  /// For the dual form: the norm that each column of A has for the rank, with the given scales on
  /// the terms. It is that of the uncentred row, plus what projecting out the covariates magnifies.
  [[nodiscard]] VectorXd row_magnitudes(const VectorXd& term_scales) const;
  /// The lower triangle of AᵀA.
  [[nodiscard]] Array gram_of_rows(Scalar scalar, const Packing* terms = nullptr) const;

  /// The source's rows; in the dual form, only those of positive weight.
  Rows rows;
  Objective objective;
  Plan plan;
  Columns x, y;
  /// The penalty is on scales[j]·θⱼ, in the user's units.
  VectorXd scales;
  /// What turns a term in the engine's units into one that is penalised like the others. It is 0
  /// for a term that is constant within the input's rounding.
  VectorXd term_metric;
  /// The same with the covariates' so large that no penalty holds them. In the dual form they have
  /// 0 in `term_metric`.
  VectorXd full_metric;
  std::vector<Index> covariate_terms;  ///< Those that vary and have no penalty.
  Covariates covariates;               ///< In the dual form only.
  /// The user's alpha for an α of 1.
  double alpha_unit = 1;
  /// The size of the error in a kernel's Gram matrix and in its factorisations.
  double kernel_noise = 0;
  Packing x_packing, y_packing;
  Array root_weights;  ///< Of all rows, in the dual form only.

  Array gram;   ///< The lower triangle; the upper is 0.
  Array right;  ///< Absent for many targets.
  VectorXd gram_diagonal;
  VectorXd metric;  ///< Of z.

 private:
  void summarise();
  void summarise_columns();
  void summarise_rows();
  void set_metric();
  /// Completes the primal form, once x and y are known.
  void adopt_columns();
  /// The same for the dual form's targets.
  void adopt_targets_by_rows();
};

}  // namespace ridgeback::engine
