#include "classes/rising_function.hpp"

#include <Eigen/Cholesky>

namespace ridgeback::stats {
namespace {

using Parameters = RisingFunction::Parameters;
using Square = RisingFunction::Square;
using Quadratic = RisingFunction::Quadratic;
constexpr int pieces = RisingFunction::pieces;

/// Newton's step under the bounds step ≥ least, by trying each set of bounds that may hold. The
/// offset has none.
Parameters bounded_step(const Quadratic& here, const Parameters& least) {
  Parameters best = Parameters::Zero();
  double best_change = 0;
  for (int held = 0; held < 1 << pieces; ++held) {
    Parameters free;
    for (int j = 0; j <= pieces; ++j) free[j] = double(((held >> j) & 1) == 0);
    const Parameters fixed = (free.array() > 0).select(0, least);
    Square system = free.asDiagonal() * here.hessian * free.asDiagonal();
    system.diagonal().array() += 1 - free.array();
    const Parameters right = free.cwiseProduct(here.gradient + here.hessian * fixed);
    const Parameters free_step = fixed - system.llt().solve(right),
                     step = free_step.cwiseMax(least);
    const double change = step.dot(here.gradient + here.hessian * step / 2);
    if (change < best_change) {
      best = step;
      best_change = change;
      // The step is the best of all if it is within the bounds and each held one pushes against it.
      const Parameters slope = here.gradient + here.hessian * step;
      if (step == free_step && (free.array() > 0 || slope.array() >= 0).all()) break;
    }
  }
  return best;
}

}  // namespace

Eigen::ArrayXd RisingFunction::operator()(const Eigen::ArrayXd& scores) const {
  Eigen::ArrayXd logits = Eigen::ArrayXd::Constant(scores.size(), parameters[pieces]);
  for (int j = 0; j < pieces; ++j) logits += parameters[j] * lengths(scores, j);
  return logits;
}

Square RisingFunction::prior(double deviation) {
  Square precision = 1e-4 * Square::Identity();  // Too little to matter, but it is never singular.
  precision(pieces, pieces) = 1e-10;
  for (int j = 0; j + 1 < pieces; ++j) {
    const Parameters change = (Parameters::Unit(j) - Parameters::Unit(j + 1)) / deviation;
    precision += change * change.transpose();
  }
  return precision;
}

double RisingFunction::descend(const std::function<Quadratic(const Parameters&)>& loss,
                               double tolerance) {
  Parameters floor = Parameters::Constant(1e-4 * unit);  // So that g keeps the scores' order.
  floor[pieces] = std::numeric_limits<double>::lowest();
  parameters = parameters.cwiseMax(floor);
  Quadratic here = loss(parameters);
  double first_share = 0;
  for (int iteration = 0; iteration < 100; ++iteration) {
    Parameters step = bounded_step(here, floor - parameters);
    const double share = -step.dot(here.gradient) / here.value;
    if (iteration == 0) first_share = share;
    if (share < tolerance) {
      // The last step squares an error that is small already.
      parameters = (parameters + step).cwiseMax(floor);
      break;
    }
    Quadratic next = loss(parameters + step);
    for (int halving = 0; halving < 30 && !(next.value <= here.value * (1 + 1e-13)); ++halving) {
      step /= 2;
      next = loss(parameters + step);
    }
    parameters = (parameters + step).cwiseMax(floor);
    here = next;
  }
  return first_share;
}

}  // namespace ridgeback::stats
