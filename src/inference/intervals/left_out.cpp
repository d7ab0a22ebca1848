#include "inference/intervals/left_out.hpp"

#include <cmath>

#include "ridgeback/error.hpp"
#include "validation/leave_one_out/leave_one_out.hpp"

namespace ridgeback {
namespace stats {

LeftOut leave_out_observations(const Regression& regression, const std::vector<Index>& rows) {
  const System& system = regression.system;
  const VectorXd& alphas = regression.alphas;
  const bool shared = alphas.minCoeff() == alphas.maxCoeff();
  const Index count = std::ssize(rows);
  if (system.rows.positive_rows < 2) {
    throw InvalidInput("only 1 row has a positive weight, and influence and intervals leave rows ",
                       "out in turn; add rows");
  }
  const RowErrors whole = leave_one_out_rows(
      regression.decomposition, alphas.head(shared ? 1 : alphas.size()), !shared, rows);
  LeftOut result{.weights = VectorXd::Ones(count),
                 .errors = whole.errors * system.y.unit.asDiagonal(),
                 .leverages = whole.leverages.replicate(1, alphas.size() / whole.leverages.cols())};
  if (!system.rows.weighted) return result;
  const VectorXd weights = regression.weights({0, system.rows.rows})(rows);
  if (!regression.counts) result.weights = weights;
  for (Index i = 0; regression.counts && i < count; ++i) {
    if (weights[i] == 1) continue;
    // The copies share the row's leverage, and its residual e(1 − h).
    auto h = result.leverages.row(i).array();
    result.errors.row(i).array() *= (1 - h) / (1 - h / weights[i]);
    h /= weights[i];
  }
  return result;
}

}  // namespace stats

RowInfluence influence(const Path& path, const Penalties& penalty, WeightKind weights) {
  using namespace stats;
  const Regression regression(path, penalty, weights);
  const Rows& all = regression.system.rows;
  // Cook's distance is w·e²·h/(σ²·tr H), e being the error after leaving the observation out.
  VectorXd scales(all.targets);
  for (Index target = 0; target < all.targets; ++target) {
    const NoiseEstimate noise = regression.noise(target);
    const double size = std::sqrt(noise.variance() * noise.parameters);
    scales[target] = size > 0 ? 1 / (size * regression.noise_unit(target)) : 0;
  }
  std::vector<Index> rows = all.positive_indices();
  const LeftOut each = leave_out_observations(regression, rows);
  for (Index& row : rows) row = all.source->original_row(row);
  RowInfluence result{MatrixXd::Zero(regression.given_rows, all.targets),
                      MatrixXd::Zero(regression.given_rows, all.targets)};
  result.leverages(rows, Eigen::indexing::all) = each.leverages;
  result.cooks_distances(rows, Eigen::indexing::all) =
      each.weights.asDiagonal() *
      (each.errors * scales.asDiagonal()).cwiseAbs2().cwiseProduct(each.leverages);
  return result;
}

}  // namespace ridgeback
