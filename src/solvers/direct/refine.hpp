#pragma once

#include "system/system.hpp"

namespace ridgeback::engine {

/// Double-double matrices in the back end's memory.
struct OwnedPair {
  Array high, low;
  [[nodiscard]] Pair view() const { return {high, low}; }
};

/// Coefficients in the engine's units, terms × targets, to more digits than a double holds.
struct Refined {
  MatrixXd high, low;
  /// The weighted mean of the residuals, which the intercept takes up, and their sum of squares.
  /// In the primal form only.
  VectorXd mean_residuals, residual_squares;
  int steps = 0;
  double error = 0;  ///< The relative error that remains, by estimate.
};

/// Solves the system approximately for some right-hand sides, one for each target of a range.
using Preconditioner = std::function<Array(const MatrixView& right, Range targets)>;

/// Iterative refinement with residuals from the rows. `start` holds z for all targets, with a
/// relative error of about `error`.
Refined refine(const System& system, const MatrixView& start, const VectorXd& alphas,
               const Preconditioner& solve, Refinement arithmetic, double error);

/// The largest over the targets of ‖change‖/‖value‖, on rows of the given sizes.
double relative_size(const MatrixXd& change, const MatrixXd& value, const VectorXd& sizes);

/// Computes Y − X·θ in double-double for blocks of rows, in the primal form. X and Y are centred
/// and in the engine's units, but not weighted.
class ExactResiduals {
 public:
  explicit ExactResiduals(const System& system) : system_(&system) {}

  /// Takes the block of X that the next residuals are for.
  Pair load(Reader& reader, Range block);
  /// `negated` holds −θ for these targets.
  Pair residuals(Reader& reader, Range targets, const Pair& negated);

 private:
  const System* system_;
  Range block_;
  Pair terms_;
  Scratch high_, low_, residual_high_, residual_low_;
};

}  // namespace ridgeback::engine
