#include "inference/intervals/uncertainty.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/adjusted_fit.hpp"
#include "inference/intervals/left_out.hpp"
#include "inference/intervals/stratified.hpp"
#include "inference/inverse_root.hpp"
#include "inference/null_space.hpp"
#include "linalg/products.hpp"
#include "linalg/threads.hpp"

namespace ridgeback {
namespace stats {
namespace {

/// The rows of the observations that the jackknife leaves out: all, or one from each of so many
/// equal runs. Its guarantee holds for any choice that does not look at the values.
std::vector<Index> jackknife_rows(const Regression& regression) {
  constexpr Index most = 10'000;
  const VectorXd places = stratified_places(regression.observations, most);
  std::vector<Index> rows;
  double passed = 0;
  regression.for_each_weight([&](Index row, double weight) {
    passed += regression.counts ? weight : 1;
    while (std::ssize(rows) < places.size() && places[std::ssize(rows)] < passed)
      rows.push_back(row);
  });
  return rows;
}

double median_of(VectorXd values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

/// Leaving out an observation with the coordinates u and the held-out error e moves the fit by
/// −weu. `u` has a column for each.
void set_held_out(const LeftOut& each, const MatrixXd& y, Index target, const MatrixXd& u,
                  Uncertainty& uncertainty) {
  const VectorXd errors = each.errors.col(target), pulls = each.weights.cwiseProduct(errors);
  uncertainty.set_held_out(y.col(target) - errors, y.col(target), each.weights,
                           u * pulls.asDiagonal());
}

/// Gives the root a further column for each penalty, along which the fit would move with it.
void allow_for_choice(const AdjustedFit& adjusted, Index target, Uncertainty& uncertainty) {
  const Regression& regression = adjusted.regression();
  const auto [variance, df] = adjusted.noise(target);
  uncertainty.noise_deviation = uncertainty.posterior_deviation =
      std::sqrt(variance) * regression.noise_unit(target);
  uncertainty.noise_df = uncertainty.posterior_df = df;
  uncertainty.posterior_mean = regression.coefficients(target);
  const MatrixXd moves = adjusted.moves(target);
  if (moves.size() == 0) return;
  const MatrixXd columns = linalg::product(uncertainty.root, moves);
  const Index directions = moves.rows() + moves.cols();
  uncertainty.root.conservativeResize(Eigen::NoChange, directions);
  uncertainty.root.rightCols(moves.cols()) = columns;
  uncertainty.shrinkage.setOnes(directions);
  uncertainty.held_out_shifts.conservativeResizeLike(
      MatrixXd::Zero(directions, uncertainty.held_out_errors.size()));
}

/// For fits on one path, the factors that take the coordinates u of a row under the penalty of
/// `from` to the shifts that leaving it out causes under that of `to`. The directions are the
/// same, and a shift along one goes as 1/(e + α).
VectorXd shift_factors(const Regression& from, const Regression& to, Index target) {
  const auto e = from.decomposition.spectrum.values.head(from.fit.rank).array();
  VectorXd factors = VectorXd::Ones(e.size() + Index{from.system.objective.fit_intercept});
  factors.tail(e.size()) = (e + from.alphas[target]) / (e + to.alphas[target]);
  return factors;
}

}  // namespace

void set_penalty(const Decomposition& decomposition, double alpha, Uncertainty& uncertainty) {
  const System& system = decomposition.system;
  const InverseRoot root(decomposition, system.internal_alphas(VectorXd::Constant(1, alpha))[0]);
  VectorXd units(system.rows.terms + 1);
  units << 1, system.x.unit.cwiseInverse();
  uncertainty.root = (units / std::sqrt(system.rows.weight_unit)).asDiagonal() * root.high;
  uncertainty.shrinkage = root.gram.diagonal();
  uncertainty.alpha = alpha;
  uncertainty.held_out_shifts.resize(root.directions(), 0);
  uncertainty.held_out_errors.resize(0);
}

MatrixXd centred_terms(const Uncertainty& uncertainty, const MatrixView& terms) {
  MatrixXd centred = terms.to_eigen();
  centred.rowwise() -= uncertainty.centre.transpose();
  return centred;
}

MatrixXd coordinates(const Uncertainty& uncertainty, const MatrixXd& centred, int threads) {
  const MatrixView slopes = MatrixView(uncertainty.root).middle_rows(1, centred.cols());
  MatrixXd u = linalg::product(slopes.transposed(), centred.transpose(), threads);
  u.colwise() += uncertainty.root.row(0).transpose();
  return u;
}

}  // namespace stats

std::vector<Uncertainty> uncertainties(const Path& path, const Penalties& penalty,
                                       WeightKind weights, const PenaltyChoice& choice) {
  using namespace stats;
  const Regression own(path, penalty, weights);
  std::optional<AdjustedFit> adjusted;
  if (choice.was_chosen) adjusted.emplace(own, choice);
  const Regression& regression = adjusted ? adjusted->regression() : own;
  // One chosen penalty hardly flatters the leave-one-out errors, but one for each group does.
  const bool leaves_out_of_own = !adjusted || choice.groups.empty();
  const Rows& all = regression.system.rows;
  std::vector<NoiseEstimate> noises(all.targets);
  for (Index target = 0; target < all.targets; ++target) noises[target] = regression.noise(target);

  Uncertainty current = null_space(regression.decomposition);
  const std::vector<Index> rows = jackknife_rows(regression);
  const LeftOut each = leave_out_observations(leaves_out_of_own ? own : regression, rows);
  current.typical_weight = median_of(each.weights);
  const auto source = all.source->subset(rows);
  const MatrixXd centred = centred_terms(
      current, Reader(all, *source).read(Part::terms, {0, std::ssize(rows)}, {0, all.terms}));
  const MatrixXd y =
      Reader(all, *source).read(Part::targets, {0, std::ssize(rows)}, {0, all.targets}).to_eigen();
  MatrixXd u;
  std::vector<Uncertainty> results;
  for (Index target = 0; target < all.targets; ++target) {
    const double alpha = regression.fit.model.alphas[target], unit = regression.noise_unit(target);
    if (target == 0 || alpha != current.alpha) {
      set_penalty(regression.decomposition, alpha, current);
      u = coordinates(current, centred, all.backend->workers());
    }
    const NoiseEstimate& noise = noises[target];
    current.noise_deviation = std::sqrt(noise.variance()) * unit;
    current.noise_df = noise.df;
    current.posterior_deviation = std::sqrt(noise.posterior_variance) * unit;
    current.posterior_df = noise.posterior_df;
    if (adjusted && leaves_out_of_own) {
      set_held_out(each, y, target, shift_factors(regression, own, target).asDiagonal() * u,
                   current);
    } else {
      set_held_out(each, y, target, u, current);
    }
    Uncertainty& result = results.emplace_back(current);
    if (adjusted) allow_for_choice(*adjusted, target, result);
    if (!leaves_out_of_own) result.jackknife_coefficients = result.posterior_mean;
  }
  return results;
}

Eigen::MatrixXd Uncertainty::posterior_covariance() const {
  const int threads = linalg::thread_count({});
  const MatrixView slopes = MatrixView(root).middle_rows(1, centre.size());
  Eigen::MatrixXd covariance = linalg::product(slopes, slopes.transposed(), threads);
  if (!free_scales.isZero(0)) {
    const Eigen::MatrixXd spanned = free_scales.asDiagonal() * span;
    Eigen::MatrixXd prior = -linalg::product(spanned, spanned.transpose(), threads);
    prior.diagonal() += free_scales.cwiseAbs2();
    // Its rows and columns are linear in the rows of terms, which lose the flat terms' part.
    for (int side = 0; side < 2 && flat_solver.cols() > 0; ++side) {
      prior -= linalg::product(flat_solver, linalg::product(flat_overlaps.transpose(), prior));
      prior.transposeInPlace();
    }
    covariance += prior / alpha;
  }
  covariance *= posterior_deviation * posterior_deviation;
  return covariance;
}

}  // namespace ridgeback
