#pragma once

#include "system/scatter.hpp"

namespace ridgeback::engine {

class FactorRows;

/// A scatter as a problem for the engine. Where that goes back to the rows, for the rank or for
/// refinement, it reads a few that have the same products: those of a triangular factor.
class ScatterProblem {
 public:
  /// Throws InvalidInput if there are no rows, or the objective has terms that a scatter lacks.
  ScatterProblem(Scatter scatter, const Objective& objective, const Execution& execution);

  /// `scales` are as for System.
  [[nodiscard]] System system(VectorXd scales = {}) const;
  /// Says in the fit's report where the products may have too few digits.
  void qualify(Fit& fit) const;

  /// They have the weight and the count of the real ones.
  [[nodiscard]] const Rows& rows() const { return rows_; }

 private:
  Objective objective_;
  std::shared_ptr<const Centred> centred_;
  std::shared_ptr<const FactorRows> factor_;
  Rows rows_;
};

}  // namespace ridgeback::engine
