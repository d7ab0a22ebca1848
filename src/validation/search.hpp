#pragma once

#include <functional>

#include "ridgeback/fit.hpp"

namespace ridgeback::engine {

/// A criterion at some alphas. One call may cost a pass over the data, whatever their number.
using Evaluator = std::function<Curve(const Eigen::VectorXd& alphas)>;

/// The best penalty for each target; all the same unless chosen per target.
struct Optimum {
  Curve curve;
  Eigen::VectorXd alphas, scores, standard_errors;
};

struct SearchSpace {
  double smallest_eigenvalue = 1;
  double largest_eigenvalue = 1;
  /// The search ends about here, if the criterion means nothing further down.
  double least_alpha = 0;
  /// Penalties below this fit directions far weaker than the typical one, which new rows are the
  /// least likely to keep. The search goes there only for a gain that chance does not explain.
  double least_plain_alpha = 0;
  /// The relative error that the best score may have.
  double tolerance = 1e-8;
  /// How many rows the scores average.
  double rows = 1;
  /// Alphas near which the optimum is likely.
  Eigen::VectorXd guesses;
  /// Penalties cost so little that all may be evaluated at once.
  bool exhaustive = false;
  /// If not, the best of the points evaluated is taken as it is.
  bool smooth = true;
  /// If each penalty costs much, an exhaustive search evaluates one point in so many.
  Index stride = 1;
};

/// Finds the minimum over all α > 0.
///
/// Each criterion is analytic in log α within π of the real line, since its poles lie at α ≤ 0.
/// So 15 points of a lattice with 8 to a decade interpolate it to about 1e-9. The lattice is
/// evaluated coarsely across the spectrum, and fully around each minimum that might be the lowest.
/// Of penalties that tie, it takes the largest.
Optimum search(const Evaluator& evaluate, const SearchSpace& space, bool per_target);

/// The best of the curve's own points.
Optimum best_point(Curve curve, bool per_target);

}  // namespace ridgeback::engine
