#pragma once

#include "solvers/scaled_design.hpp"

namespace ridgeback::engine {

/// The longest run of sparse terms of which no row has two, as the levels of a category.
Range exclusive_terms(const data::Compressed& rows);

/// Ridge with such a run eliminated exactly, at a cost that is linear in its length.
///
/// A row has the value v in its level g, and z = [the other terms, 1, the targets]. With the rows'
/// shares s of the weight, D = Σ sv² and m = Σ svz/D over a level, and κ = λp/(D + λp), the other
/// coefficients are those of ridge on the matrix
///
///     Σᵢ s(z − vm)(z − vm)ᵀ + Σ_g κD·mmᵀ,
///
/// which is a sum of squares and so loses nothing to cancellation. A row's residual and leverage
/// come from z − (1 − κ)vm, and the leverage has (1 − κ)sv²/D besides.
class AbsorbedRidge {
 public:
  /// The design stays borrowed.
  AbsorbedRidge(const ScaledDesign& design, Range levels);

  /// Thrown where the other terms are too nearly dependent for their Gram matrix.
  struct Unsound : std::exception {};

  /// The least and the largest of the terms' squared norms, as the user's alphas.
  [[nodiscard]] std::pair<double, double> term_sizes() const;
  /// Leave-one-out errors in the targets' own units: rows × (penalties · targets).
  [[nodiscard]] MatrixXd held_out_errors(const VectorXd& alphas) const;
  /// With target k at the user's alpha alphas[k].
  [[nodiscard]] Fit fit(const VectorXd& alphas) const;

 private:
  struct Solved {
    Eigen::ArrayXd lost;  ///< κ, and 1 for the rows without a level.
    MatrixXd factor;      ///< Cholesky's, of the other terms' penalised matrix.
    MatrixXd recipe;      ///< Takes z to the residuals: [−β; I].
  };
  [[nodiscard]] Solved solve(double alpha) const;
  /// Calls visit(rows, z, worker) for blocks of z, less v·m once the means are known.
  void for_each_block(const std::function<void(Range, const MatrixXd&, int)>& visit) const;
  /// A block's v·m.
  [[nodiscard]] MatrixXd level_parts(Range block) const;
  /// Corrects β by the gradient on the rows, and returns the relative size of that step.
  double refine(Solved& solved, double lambda) const;

  const ScaledDesign& design_;
  const Backend& backend_;
  Range levels_;
  std::vector<Index> others_, places_;  // The other terms that vary, and each term's place in z.
  Index width_;                         // Of z without the targets.
  MatrixXd targets_;
  std::vector<Index> level_of_;  // One past the last for a row without any.
  Eigen::ArrayXd values_, shares_;
  Eigen::ArrayXd sizes_, level_penalties_, penalties_;  // D; p for the levels and for z.
  RowMatrix means_;
  MatrixXd within_;
};

}  // namespace ridgeback::engine
