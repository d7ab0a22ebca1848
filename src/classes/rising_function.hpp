#pragma once

// The piecewise linear functions that turn scores into logits, and Newton's method for them. A
// logit is linear in the slopes and the offset, so a likelihood of logits is concave in those.

#include <algorithm>
#include <functional>
#include <limits>

#include "ridgeback/classifier.hpp"

namespace ridgeback::stats {

struct RisingFunction {
  static constexpr int pieces = Calibration::pieces;
  using Knots = Eigen::Matrix<double, pieces - 1, 1>;
  /// The slopes, in logits per `unit` of score, and then g(0).
  using Parameters = Eigen::Matrix<double, pieces + 1, 1>;
  using Square = Eigen::Matrix<double, pieces + 1, pieces + 1>;

  /// A loss and its first two derivatives in the parameters.
  struct Quadratic {
    double value = 0;
    Parameters gradient;
    Square hessian;
  };

  Knots knots;
  double unit = 1;
  Parameters parameters = Parameters::Zero();

  /// The part of the way from 0 to each score that lies in a piece, in units.
  template <class Scores>
  [[nodiscard]] auto lengths(const Scores& scores, int piece) const {
    constexpr double far = std::numeric_limits<double>::infinity();
    const double low = piece > 0 ? knots[piece - 1] : -far;
    const double high = piece + 1 < pieces ? knots[piece] : far;
    return (scores.max(low).min(high) - std::clamp(0.0, low, high)) * (1 / unit);
  }
  [[nodiscard]] Eigen::ArrayXd operator()(const Eigen::ArrayXd& scores) const;

  /// The precision of a normal prior that keeps g near a line until the data say otherwise: the
  /// change of slope at each knot has this deviation.
  [[nodiscard]] static Square prior(double deviation);

  /// Lowers a convex loss by Newton steps that keep each slope positive, until a step promises less
  /// than this share of the loss. Returns the share that the first step promised.
  double descend(const std::function<Quadratic(const Parameters&)>& loss, double tolerance);
};

}  // namespace ridgeback::stats
