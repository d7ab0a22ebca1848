#pragma once

#include "solvers/direct/decomposition.hpp"
#include "validation/scorer.hpp"

namespace ridgeback::engine {

/// A fold's squared errors for many targets, in a number of products that does not grow with the
/// penalties. It runs on the processor only.
///
/// With Z the test rows on the training rows' basis, H = ZᵀZ and s = e/(e + α), the error is
///
///     ‖y − Z·diag(s)·c‖² = ‖y‖² − 2 Σⱼ sⱼcⱼ(Zᵀy)ⱼ + Σⱼₖ Hⱼₖcⱼcₖ·sⱼsₖ.
///
/// Partial fractions give sⱼsₖ = (eⱼsₖ − eₖsⱼ)/(eⱼ − eₖ), which turns the last sum into
/// Σⱼ sⱼcⱼ(N·c)ⱼ for one matrix N, whatever α. Where two eigenvalues are so close that this would
/// cancel, sⱼsₖ = (sⱼ² + sₖ²)/2 up to the square of their gap.
class SquaresForm {
 public:
  /// Whether it is quicker than predicting the test rows at each penalty.
  static bool pays(const Rows& test, Index rank, Index penalties);
  /// Whether the projections of folds that train on all other rows can follow from these.
  static bool can_borrow(const Decomposition& whole);

  /// For a decomposition of the training rows with their targets, which stays borrowed. So do the
  /// test rows.
  SquaresForm(const Decomposition& train, const Rows& test, const VectorXd& user_alphas)
      : SquaresForm(train, test, user_alphas, train) {}
  /// Takes the targets from `whole`, which is borrowed in its place. The training rows' projections
  /// are those of all rows in another basis, less Zᵀy, so that Y is not read for them.
  SquaresForm(const Decomposition& train, const Rows& test, const VectorXd& user_alphas,
              const Decomposition& whole);

  /// Σ we² alone, in the units of the borrowed decomposition's targets. Absent if the estimate of
  /// any sum's rounding error, that of the subtraction included, is more than was promised.
  [[nodiscard]] std::optional<ErrorSums> sums() const;

 private:
  struct Worker;
  void split_products(const MatrixXd& h, const VectorXd& eigenvalues);
  void change_basis(const Decomposition& train, const VectorXd& h_diagonal);
  /// False if rounding shows.
  template <class T>
  bool score(Range targets, Worker& worker, ErrorSums& sums) const;

  const Decomposition& source_;
  const Rows& test_;
  const Backend& backend_;
  Scalar scalar_;
  Index rank_;
  Array operand_;  ///< Z and a column of ones, with rows scaled by √w.
  Array filters_;  ///< s above s²: 2·rank × penalties.
  Array far_;      ///< N
  Array near_;     ///< H between close eigenvalues, and 0 elsewhere.
  /// For each run of `near_`'s rows, the columns that it reaches.
  std::vector<std::pair<Range, Range>> reaches_;
  VectorXd amplification_;  ///< Of the rounding in each cⱼ².

  // For borrowed projections: c = change·(the whole's) − test_share·Zᵀy.
  Array change_;
  VectorXd operand_sums_;  ///< Σ wz
  double test_share_ = 0;
  double inverse_train_weight_ = 0;  ///< In the test rows' unit.
  /// Rounding in the subtraction moves the predictions by this times ε‖y‖, over all rows.
  double leak_ = 0;
};

}  // namespace ridgeback::engine
