#pragma once

#include <optional>
#include <vector>

#include "ridgeback/path.hpp"
#include "ridgeback/uncertainty.hpp"

namespace ridgeback {

/// A Gamma prior on a precision, and where the iteration starts.
struct PrecisionPrior {
  double shape = 1e-6;
  double rate = 1e-6;
  std::optional<double> start;
};

struct BayesianOptions {
  PrecisionPrior noise;         ///< Starts by default at 1 over y's variance.
  PrecisionPrior coefficients;  ///< Starts by default at 1.
  int most_iterations = 300;
  double tolerance = 1e-3;  ///< On the sum of the coefficients' absolute changes.
};

struct BayesianFit {
  Fit fit;                  ///< Ridge at alpha = coefficient_precision/noise_precision.
  Uncertainty uncertainty;  ///< It takes the precisions and the intercept as known.
  double noise_precision = 0;
  double coefficient_precision = 0;
  int iterations = 0;
  bool converged = false;
  /// The log marginal likelihood with the priors: at the start and after each iteration.
  std::vector<double> scores;
};

/// scikit-learn's BayesianRidge: MacKay's iteration for the two precisions, run on the spectrum.
/// The path has one target, and its weights count observations.
[[nodiscard]] BayesianFit fit_bayesian(const Path& path, const BayesianOptions& options = {});

}  // namespace ridgeback
