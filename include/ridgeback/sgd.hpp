#pragma once

#include <cstdint>
#include <optional>

#include "ridgeback/fit.hpp"

namespace ridgeback {

/// Least squares by one pass of θ ← θ − γ(φᵢᵀθ − yᵢ)φᵢ from θ = 0, with the iterates averaged.
///
/// By default the terms are scaled by their running deviations, and γ = 1/(4R²) follows from the
/// scaled rows' mean squared norm. No step goes past the point where its row is fitted exactly.
struct SgdOptions {
  /// `standardize` and `penalty_factors` have no effect, as there is no penalty.
  Objective objective;
  /// A given γ runs the textbook's iteration: unscaled terms, and the plain mean of θ₀ to θₙ.
  std::optional<double> step;
  /// Take each call's rows in an order that the seed fixes, and not as they lie.
  bool shuffle = true;
  std::uint64_t seed = 0;
  Execution execution;
};

/// All that a pass remembers: O(terms × targets), however many rows it has seen.
struct SgdState {
  Index rows = 0;  ///< Of positive weight.
  bool has_given_step = false;
  double weight_unit = 1;  ///< What the weights below were divided by.
  double weight = 0;
  double squared_weight = 0;
  /// For each column: its mean, Σ w(value − mean)², and the weight of its values that are not 0.
  Eigen::ArrayX3d terms, targets;
  Eigen::ArrayXXd iterate, average;  ///< terms × targets
  Eigen::ArrayXd average_weights;    ///< One a term.
};

/// Continues the pass with more rows, and returns the model of all rows so far. It costs their
/// stored entries plus O(terms), and runs on the processor. If it throws, the state is unchanged.
/// Throws InvalidInput as `fit` does, and for a shape other than that of the earlier rows.
Fit partial_fit_sgd(SgdState& state, const Data& data, const SgdOptions& options = {});

/// A whole pass.
[[nodiscard]] Fit fit_sgd(const Data& data, const SgdOptions& options = {});

}  // namespace ridgeback
