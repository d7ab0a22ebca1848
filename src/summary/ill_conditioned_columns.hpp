#pragma once

#include "system/scatter.hpp"

namespace ridgeback::engine {

/// Where rounded products fall short of the accuracy promise: in the columns that the
/// others nearly explain, as cancellation leaves little of those.
struct IllConditionedColumns {
  /// Well conditioned among themselves, and the rest. Constant terms may be in neither.
  std::vector<Index> sound_terms, weak_terms;
  bool weak_targets = false;
  /// The weak terms, and then the weak targets, are near the sound terms times this.
  MatrixXd shares;
  /// Whether residuals need double-double arithmetic.
  bool extended = false;
  double error = 0;  ///< The relative error of the sound terms' products.

  [[nodiscard]] bool is_none() const { return weak_terms.empty() && !weak_targets; }
  /// Every column is measured again, in double-double.
  static IllConditionedColumns total(const Scatter& scatter);
};

/// Of products that were summed in the given arithmetic.
IllConditionedColumns find_ill_conditioned(const Scatter& scatter, Scalar arithmetic, int threads);

}  // namespace ridgeback::engine
