#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/row_source.hpp"
#include "ridgeback/dependence.hpp"

namespace ridgeback {
namespace {

double correlation_with_next(Eigen::VectorXd values) {
  values.array() -= values.mean();
  const Index pairs = values.size() - 1;
  const double squares = values.squaredNorm();
  return squares > 0 ? values.head(pairs).dot(values.tail(pairs)) / squares : 0;
}

}  // namespace

double serial_correlation(const Data& data, const Fit& fit) {
  constexpr Index fewest_rows = 100;
  const Index rows = std::min<Index>(data.x.rows, 2000), count = std::min<Index>(data.y.cols, 15);
  if (rows < fewest_rows || data.x.device != Device::cpu || data.y.device != Device::cpu) return 0;
  const Eigen::MatrixXd y = data.y.block(0, 0, rows, count).to_eigen();
  // Rows whose targets do not follow each other are in no order that matters.
  const double chance = 4 / std::sqrt(double(rows));
  std::vector<Index> ordered;
  for (Index k = 0; k < count; ++k) {
    const auto own = y.col(k);
    const bool is_sorted =
        std::ranges::is_sorted(own) || std::ranges::is_sorted(own, std::greater{});
    if (!is_sorted && correlation_with_next(own) > chance) ordered.push_back(k);
  }
  if (2 * std::ssize(ordered) <= count) return 0;

  std::vector<Index> first(rows);
  std::iota(first.begin(), first.end(), 0);
  const Design x = data.x.is_dense() ? Design(data.x.dense().middle_rows(0, rows))
                                     : Design(data::array_rows({.x = data.x})->subset(first));
  const auto leading = [&](const Array& all) {
    return Array(all.middle_cols(0, count), all.owner);
  };
  Model model = fit.model;
  model.intercepts.conservativeResize(count);
  model.coefficients = fit.factors
                           ? Factors{fit.factors->left, leading(fit.factors->right)}.coefficients()
                           : leading(model.coefficients);
  const Eigen::MatrixXd predictions = model.predict(x).to_eigen();
  std::vector<double> found;
  for (const Index k : ordered) {
    // A fit whose predictions follow each other takes up the smoothest part of the noise, which
    // lowers the residuals' correlation by about its own times df/(n − df).
    const double smoothness = correlation_with_next(predictions.col(k));
    const double df = fit.degrees_of_freedom.size() > 0 ? fit.degrees_of_freedom[k] : 0;
    const double own = correlation_with_next(y.col(k) - predictions.col(k)) +
                       smoothness * df / std::max(double(fit.rows) - df, df);
    found.push_back(smoothness > 0.2 && own > std::max(0.125, chance) ? std::min(own, 1.0) : 0);
  }
  std::ranges::sort(found);
  return found[found.size() / 2];
}

}  // namespace ridgeback
