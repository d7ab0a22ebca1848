#pragma once

#include "solvers/direct/factors/factor.hpp"

namespace ridgeback::engine {

/// The eigensystem of a system's Gram matrix in the penalty's metric, cut at the rank.
class Spectrum {
 public:
  static constexpr double any_alpha = std::numeric_limits<double>::infinity();

  /// `factor` is the rank decision, if one was already needed. `scaled_condition` is that of the
  /// Gram matrix, or infinity if unknown. With a positive `least_alpha` the spectrum may be coarse,
  /// and with `any_alpha` it then chooses that itself.
  /// With `careful` it comes from a factor of the terms, whatever that costs.
  Spectrum(const System& system, std::optional<Factor> factor, double scaled_condition,
           double least_alpha, bool careful = false);

  /// A spectrum of the primal form on the host, to be sent to whoever has the same system.
  struct Saved {
    Index unpenalised = 0;
    VectorXd values;
    MatrixXd basis;
    std::string method;
    double scaled_condition = 1;
    double factor_error = 0;
    double pivot_error = 0;
  };
  Spectrum(const System& system, const Saved& saved);
  [[nodiscard]] Saved saved() const;

  /// The relative error that the decomposition leaves in fitted values and leverages at α.
  [[nodiscard]] double error(double alpha) const;
  /// The same for coefficients, before any refinement.
  [[nodiscard]] double coefficient_error(double alpha) const;
  /// How far the coefficients at α hang on where exactly the dropped directions lie. No residual
  /// shows this error, so refinement cannot mend it.
  [[nodiscard]] double doubt(double alpha) const;
  /// The condition number of the system at α, after scaling.
  [[nodiscard]] double condition(double alpha) const;
  /// The solution z for projections c = uᵀy, with column k at the penalty alphas[k], which lie in
  /// the back end's memory. `vectors` is `basis` or a copy in the target's scalar type.
  void solve(const MatrixView& vectors, const MatrixView& projections, const double* alphas,
             Scratch& scratch, const linalg::Output& target) const;
  /// The part of `basis` within the rank.
  [[nodiscard]] MatrixView kept() const { return basis.middle_cols(0, rank); }

  Index rank = 0;
  Index unpenalised = 0;  ///< How many leading directions are the covariates'.
  /// Falling. In the dual form, zeros follow up to the order.
  VectorXd values;
  /// In the primal form B with A·B orthonormal; in the dual form the eigenvectors.
  /// Either way c = Bᵀ·right.
  Array basis;
  std::string method;
  /// Whether it comes from a factor of the terms, which keeps small ones beside large ones.
  bool is_careful = false;
  /// In the dual form, if it is careful: the right singular vectors, terms × rank.
  std::shared_ptr<const MatrixXd> directions;
  /// Set if the spectrum is coarse: it keeps every direction, lifts the weak ones to the Gram
  /// matrix's rounding, and serves only the penalties that it was made for. See hidden_rank.hpp.
  std::optional<Index> hidden_rank;
  double least_served = 0;  ///< The least of those.

 private:
  bool diagonalise_gram(const System& system, std::optional<Factor>& factor, double least_alpha);
  bool split_factor(const System& system, const Factor& factor);
  /// Decomposes the terms of a factor on either side, and returns its singular vectors.
  linalg::blas::Svd decompose_terms(const System& system, const Factor& factor);
  void decompose_wide_terms(const System& system);
  void decompose_rows(const System& system);
  /// Removes from the eigenvectors what rounding has left of the null directions. Refinement
  /// cannot, as these do not show in the residuals.
  void keep_out(const Dependencies& dependencies) const;
  [[nodiscard]] double spread(double alpha) const;

  const Backend& backend_;
  Scalar gram_scalar_;
  double scaled_condition_;
  double factor_error_ = 0, pivot_error_ = 0, leak_ = 0, dependency_error_ = 0;
  double dropped_error_ = 0;  // From what the factor lacks of the dependent terms.
  // In the dual form: the relative error of the covariates' span, and what it leaves in A.
  double covariates_error_ = 0, projection_noise_ = 0;
  double kernel_noise_;  // 0 without a kernel.
  Array values_there_, numerators_;
};

}  // namespace ridgeback::engine
