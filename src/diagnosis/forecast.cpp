// How the error falls with more rows.
//
// For large n, ridge's risk is N(κ)/(1 − df₂(κ)/n), where κ and df₂ belong to the population and
// N does not depend on n. In terms of the sample's own df₁ and df₂ at λ,
//
//   1 − df₂(κ)/n = (1 − df₁/n)²/D   and   N = training error/D,   with D = 1 − 2df₁/n + df₂/n.
//
// At the best penalty the slope of log risk in log n is therefore −a, with a = s/(1 − s) and
// s = df₂(κ)/n. More rows would need a κ that wide data cannot show, but fewer do not. So the slope
// is also found at n/2, and is taken to go on shrinking by the same power γ. With m times the rows,
// the log risk then falls by a(1 − m^−γ)/γ.

#include <algorithm>
#include <cmath>

#include "ridgeback/diagnosis.hpp"
#include "theory/shares.hpp"

namespace ridgeback {
namespace {

// These were set on public tables and embeddings; docs/reports.md says how well they do.
constexpr double steepest_slope = 1.5, least_power = 0.2, most_power = 1.5;

/// The fall may be 0.3 to 2 times the forecast, and the figure that it starts from has its error.
Forecast after_fall(double rows, double fall, StatedError error) {
  const double doubt = error.mse > 0 ? 2.5 * error.standard_error / error.mse : 0;
  const double mse = error.mse * std::exp(-fall);
  return {rows, mse, mse * std::exp(-std::hypot(doubt, fall)),
          mse * std::exp(std::hypot(doubt, 0.7 * fall))};
}

/// `excess` is a part of the log risk that falls as 1/n.
std::vector<Forecast> along_power(double rows, double slope, double power, double excess,
                                  StatedError error) {
  std::vector<Forecast> all;
  for (const double times : {2, 4, 10}) {
    const double fall = std::min(slope, steepest_slope) * (1 - std::pow(times, -power)) / power;
    all.push_back(after_fall(times * rows, fall + excess * (1 - 1 / times), error));
  }
  return all;
}

}  // namespace

std::vector<std::vector<Forecast>> forecast_errors(const Path& path, const Eigen::VectorXd& lambdas,
                                                   const std::vector<StatedError>& errors) {
  const Eigen::VectorXd eigenvalues = path.eigenvalues(), residuals = path.least_squares_errors();
  const Eigen::ArrayXXd squares = path.projections().cwiseAbs2();
  const auto n = double(path.rows()), intercept = double(path.objective().fit_intercept);
  const double lowest = path.rank() > 0 ? eigenvalues.minCoeff() / 100 : 1;
  const double highest = path.rank() > 0 ? eigenvalues.maxCoeff() * 100 : 1;
  std::vector<std::vector<Forecast>> all;
  for (Index k = 0; k < lambdas.size(); ++k) {
    struct Point {
      double s, numerator;
    };
    const auto at = [&](double lambda) {
      const stats::Shares shares(eigenvalues, lambda);
      const double spare = n - double(path.rank()) - intercept;
      const double left = (spare + shares.lost.sum()) / n;
      const double d = (spare + shares.lost.square().sum()) / n;
      return Point{1 - left * left / d,
                   (residuals[k] + (shares.lost.square() * squares.col(k)).sum()) / d};
    };
    const double fitted = std::clamp(lambdas[k], 1e-4 * lowest, highest);
    const Point own = at(fitted);
    double least = INFINITY, slope_at_half = INFINITY;
    for (const double lambda : stats::log_spaced(fitted, 1.01 * highest, 40)) {
      const auto [s, numerator] = at(lambda);
      if (!(2 * s < 0.95 && numerator / (1 - 2 * s) < least)) continue;
      least = numerator / (1 - 2 * s);
      slope_at_half = 2 * s / (1 - 2 * s);
    }
    const double slope = std::max(own.s / (1 - own.s), 1e-12), gcv = own.numerator / (1 - own.s);
    const double power = std::clamp(std::log2(slope_at_half / slope), least_power, most_power);
    // Unusual rows cost more than GCV allows for. About half of that goes as the rows grow.
    const double ratio = errors[k].mse / gcv;
    const double excess = std::isfinite(ratio) && ratio > 1 ? std::log(ratio) / 2 : 0;
    std::vector<Forecast>& found =
        all.emplace_back(along_power(n, slope, power, excess, errors[k]));
    // With rows to spare, the smaller κ can be seen too, and no forecast falls below what they
    // give.
    for (Index m = 0; 5 * (n - double(path.rank())) > n + 50 && m < std::ssize(found); ++m) {
      double best = gcv;
      for (const double lambda : stats::log_spaced(1e-5 * lowest, fitted, 20)) {
        const auto [s, numerator] = at(lambda);
        best = std::min(best, numerator / (1 - s * n / found[m].rows));
      }
      const double fall = std::log(gcv / best) + excess * (1 - n / found[m].rows);
      if (errors[k].mse * std::exp(-fall) > found[m].mse)
        found[m] = after_fall(found[m].rows, fall, errors[k]);
    }
    if (n < 2 * (double(path.rank()) + intercept) + 5 || !(errors[k].mse > 0)) continue;
    const double noise = residuals[k] * n / (n - double(path.rank()) - intercept);
    const double limit = std::clamp(noise, 1e-30 * errors[k].mse, found.back().mse);
    found.push_back(after_fall(INFINITY, std::log(errors[k].mse / limit), errors[k]));
  }
  return all;
}

std::vector<Forecast> forecast_errors(Index rows, double degrees_of_freedom, StatedError error) {
  return along_power(double(rows), degrees_of_freedom / double(rows), 0.5, 0, error);
}

}  // namespace ridgeback
