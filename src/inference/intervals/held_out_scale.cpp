// The jackknife's errors, and how their size follows the prediction.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ridgeback/uncertainty.hpp"

namespace ridgeback {
namespace {

std::vector<Index> rising_order(const Eigen::VectorXd& values) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return values[i]; });
  return order;
}

/// Whether the errors' sizes differ from run to run of the rows, or rise or fall along them. The
/// tests are Kruskal and Wallis's and Spearman's, each at about the 1% level.
bool sizes_vary(const Eigen::VectorXd& sizes, Index runs) {
  const Index count = sizes.size();
  const Eigen::VectorXd steps = Eigen::VectorXd::LinSpaced(count, -std::sqrt(3), std::sqrt(3));
  Eigen::VectorXd ranks(count);
  const std::vector<Index> order = rising_order(sizes);
  for (Index first = 0, end = 0; first < count; first = end) {
    while (end < count && sizes[order[end]] == sizes[order[first]]) ++end;
    for (Index k = first; k < end; ++k) ranks[order[k]] = (steps[first] + steps[end - 1]) / 2;
  }
  double between = 0;
  for (Index run = 0; run < runs; ++run) {
    const Index first = run * count / runs, size = (run + 1) * count / runs - first;
    between += std::pow(ranks.segment(first, size).sum(), 2) / double(size);
  }
  const auto df = double(runs - 1);
  return between > df + 3.3 * std::sqrt(2 * df) + 1 ||
         std::abs(ranks.dot(steps)) > 2.6 * std::sqrt(double(count));
}

/// Each run of predictions gets the mean of its larger errors, since those are what an interval has
/// to reach. The rows come in the order of their predictions.
void learn_scales(const Eigen::VectorXd& predictions, const Eigen::VectorXd& sizes,
                  Uncertainty& uncertainty) {
  const Index count = sizes.size(), runs = std::min({count / 25, 5 + count / 250, Index{24}});
  if (runs < 2 || !sizes_vary(sizes, runs)) return;
  Eigen::VectorXd knots(runs), scales(runs);
  for (Index run = 0; run < runs; ++run) {
    const Index first = run * count / runs, size = (run + 1) * count / runs - first;
    Eigen::VectorXd own = sizes.segment(first, size);
    std::ranges::sort(own);
    knots[run] = predictions[first + size / 2];
    scales[run] = own.segment(size * 82 / 100, size * 15 / 100).mean();
  }
  if (!(scales.mean() > 0)) return;
  uncertainty.scale_knots = knots;
  uncertainty.scales = (scales / scales.mean()).cwiseMax(0.01);
}

}  // namespace

double Uncertainty::scale_at(double prediction) const {
  const Index last = scales.size() - 1;
  if (last < 0) return 1;
  if (!(prediction > scale_knots[0])) return scales[0];
  const Index above =
      std::min(last, std::ranges::lower_bound(scale_knots, prediction) - scale_knots.begin());
  const double step = scale_knots[above] - scale_knots[above - 1];
  if (!(step > 0)) return scales[above];
  const double line =
      std::lerp(scales[above - 1], scales[above], (prediction - scale_knots[above - 1]) / step);
  // Beyond the last knot it may go on rising, for a while.
  return prediction > scale_knots[last] ? std::clamp(line, scales[last], 3 * scales[last]) : line;
}

void Uncertainty::set_held_out(const Eigen::VectorXd& predictions, const Eigen::VectorXd& targets,
                               const Eigen::VectorXd& weights, const Eigen::MatrixXd& shifts) {
  Eigen::VectorXd sizes = (targets - predictions).cwiseAbs().cwiseProduct(weights.cwiseSqrt());
  scale_knots = scales = Eigen::VectorXd();
  if (sizes.allFinite()) {
    const std::vector<Index> by_prediction = rising_order(predictions);
    learn_scales(predictions(by_prediction), sizes(by_prediction), *this);
  }
  is_never_negative = double(scales.size() > 0 && targets.minCoeff() >= 0);
  for (Index i = 0; i < sizes.size(); ++i) sizes[i] /= scale_at(predictions[i]);
  // The scale was fitted to these very errors, which it therefore flatters.
  if (scales.size() > 0) sizes *= 1 + 2 * double(scales.size()) / double(sizes.size());
  const std::vector<Index> order = rising_order(sizes);
  held_out_errors = sizes(order);
  held_out_shifts.setZero(root.cols(), sizes.size());
  if (shifts.size() > 0) held_out_shifts = shifts(Eigen::indexing::all, order);
}

}  // namespace ridgeback
