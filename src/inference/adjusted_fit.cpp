#include "inference/adjusted_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "inference/design_blocks.hpp"
#include "inference/penalised.hpp"
#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"
#include "system/gram_sum.hpp"
#include "validation/groups/grouped_system.hpp"
#include "validation/leave_one_out/rows_basis.hpp"

namespace ridgeback::stats {
namespace {

using Eigen::ArrayXd;

/// The eigenvalues of the penalised directions, and a target's projections on them.
struct Penalised {
  Penalised(const Regression& regression, Index target) {
    const Spectrum& spectrum = regression.decomposition.spectrum;
    const Index count = regression.fit.rank - spectrum.unpenalised;
    e = spectrum.values.segment(spectrum.unpenalised, count);
    c = regression.projections.col(target).tail(count);
  }
  ArrayXd e, c;
};

/// The observations that the intercept and the unpenalised terms leave.
double free_observations(const Regression& regression) {
  return regression.observations - double(regression.system.objective.fit_intercept) -
         double(regression.decomposition.spectrum.unpenalised);
}

/// For each group, the alpha at which its terms add as much variance to a row as the noise does.
VectorXd reference_alphas(const Regression& regression, const std::vector<Index>& groups) {
  const System& system = regression.system;
  VectorXd variances = system.term_metric.cwiseProduct(system.x.spread).cwiseAbs2();
  variances(system.covariate_terms).setZero();
  VectorXd sums = VectorXd::Zero(std::ranges::max(groups) + 1);
  for (Index j = 0; j < variances.size(); ++j) sums[groups[j]] += variances[j];
  return (sums.array() > 0).select(sums * system.rows.total_weight / regression.observations, 1);
}

/// The groups' adjusted penalties, as multiples of their penalty factors and in the engine's units.
VectorXd tune_adjusted(const Regression& own, const std::vector<Index>& groups,
                       const VectorXd& references, const VectorXd& shapes) {
  const System& system = own.system;
  const Backend& backend = system.backend();
  const GroupSearch search{.start = references,
                           .tolerance = 0.01,
                           .most_steps = 100,
                           .execution = {.threads = backend.workers()},
                           .references = references,
                           .shapes = shapes};
  if (!system.wide() && system.covariate_terms.empty() && system.plan.few_targets &&
      system.plan.gram == float64) {
    // The path's own sums are all that the evidence needs.
    const auto metric = system.term_metric.asDiagonal();
    return tune_groups(GroupedSummary{metric * backend.download(system.gram) * metric,
                                      metric * backend.download(system.right),
                                      system.rows.total_weight * system.y.spread.cwiseAbs2(),
                                      free_observations(own), groups},
                       search)
        .alphas;
  }
  GroupedSystem problem(system.rows, system.objective, groups, references.size());
  problem.free_rows = free_observations(own);
  std::vector<Index> targets(system.rows.targets);
  std::iota(targets.begin(), targets.end(), 0);
  return problem.tune(targets, search).alphas;
}

/// The expected information on a log alpha once σ is unknown, and the prior's curvature. With K
/// the block of the hat matrix in the coefficients' space that belongs to its terms, `df` is tr K
/// and `df_squared` is tr K².
double information(const Regression& regression, double df, double df_squared, double share,
                   double shape, Index targets) {
  return double(targets) * std::max(df_squared - df * df / free_observations(regression), 0.0) / 2 +
         (1 + shape) * share * (1 - share);
}

/// Those of the given terms that the others among them span, such as one level of each category.
std::vector<Index> redundant_terms(const System& system, std::vector<Index> terms) {
  std::erase_if(terms, [&](Index j) { return system.term_metric[j] == 0; });
  if (terms.empty()) return {};
  const Backend& backend = system.backend();
  MatrixXd gram;
  if (system.wide() || system.plan.gram != float64) {
    const DesignBlocks blocks(system, *system.rows.source, 0, false, 0);
    GramSum sum(backend, std::ssize(terms), float64, blocks.pass().workers());
    blocks.run([&](DesignBlocks::Block& block, int worker) {
      const MatrixView design = block.design().middle_cols(1, system.rows.terms);
      backend.transform(design, {.row_scale = block.reader.root_weights(block.rows)}, design);
      const MatrixXd columns = backend.download(design)(Eigen::indexing::all, terms);
      sum.add(backend.clone(columns), worker);
    });
    gram = backend.download(sum.total());
  } else {
    gram = backend.download(system.gram)(terms, terms);
  }
  const VectorXd scales = gram.diagonal().cwiseSqrt().cwiseInverse();
  gram = scales.asDiagonal() * gram * scales.asDiagonal();
  std::vector<Index> pivots;
  const linalg::LapackThreads scope(gram.rows(), backend.workers());
  const Index rank = linalg::blas::pstrf(gram, 1e-12, pivots);
  std::vector<Index> redundant;
  for (Index k = rank; k < gram.rows(); ++k) redundant.push_back(terms[pivots[k]]);
  return redundant;
}

}  // namespace

VectorXd prior_shapes(const PenaltyChoice& choice, Index terms) {
  if (choice.groups.empty()) return VectorXd::Ones(1);
  const Index count = std::ranges::max(choice.groups) + 1;
  const auto is_group = [&](Index group) { return group >= 0 && group < count; };
  if (std::ssize(choice.groups) != terms || !std::ranges::all_of(choice.groups, is_group) ||
      !std::ranges::all_of(choice.detail_groups, is_group)) {
    throw InvalidInput("the penalties' groups do not fit the ", terms,
                       " terms\nhint: give each term's group, numbered from 0");
  }
  VectorXd shapes = VectorXd::Ones(count);
  for (const Index group : choice.detail_groups) shapes[group] = 0.1;
  return shapes;
}

AdjustedFit::AdjustedFit(const Regression& own, const PenaltyChoice& choice)
    : groups_(choice.groups),
      shapes_(prior_shapes(choice, own.system.rows.terms)),
      regression_(groups_.empty() ? fit_one_penalty(own) : fit_groups(own)) {
  if (groups_.empty()) return;
  const ArrayXd e = Penalised(regression_, 0).e;
  if (e.size() == 0) return;
  const MatrixXd directions = penalised_directions(regression_.decomposition);
  const VectorXd roots = (e / (e + regression_.alphas[0])).sqrt();
  std::vector<std::vector<Index>> members(shares_.size());
  for (Index j = 0; j < std::ssize(groups_); ++j) members[groups_[j]].push_back(j);
  for (Index g = 0; g < shares_.size(); ++g) {
    if (members[g].empty()) continue;
    const MatrixXd& rows = directions_.emplace_back(directions(members[g], Eigen::indexing::all));
    const MatrixXd half = rows * roots.asDiagonal();  // K = half·halfᵀ
    const MatrixXd smaller = half.rows() < half.cols() ? linalg::product(half, half.transpose())
                                                       : linalg::product(half.transpose(), half);
    information_.conservativeResize(std::ssize(directions_));
    information_[information_.size() - 1] =
        information(regression_, smaller.trace(), smaller.squaredNorm(), shares_[g], shapes_[g],
                    regression_.system.rows.targets);
  }
}

/// The evidence along one penalty costs O(rank) a point, so a grid finds its highest top.
Regression AdjustedFit::fit_one_penalty(const Regression& own) {
  constexpr double step = 0.1, below = 35, above = 15;  // In log alpha, around the eigenvalues.
  const Index targets = own.system.rows.targets;
  shares_.setZero(targets);
  const ArrayXd e = Penalised(own, 0).e;
  if (e.size() == 0) return own.at(own.fit.model.alphas);
  // The median eigenvalue stands for all, lest one column in large units set the prior's scale.
  const double reference = e[e.size() / 2] * double(e.size()) / own.observations;
  const double lowest = std::log(e[e.size() - 1]) - below, highest = std::log(e[0]) + above;
  const ArrayXd grid = ArrayXd::LinSpaced(Index((highest - lowest) / step), lowest, highest).exp();
  const ArrayXd shares = reference / (reference + grid);
  MatrixXd lost(e.size(), grid.size());
  for (Index k = 0; k < grid.size(); ++k) lost.col(k) = grid[k] / (e + grid[k]);
  const ArrayXd log_prior = (shares * grid / (reference + grid)).log() +
                            lost.array().log().colwise().sum().transpose() / 2;
  const bool has_spare_rows = free_observations(own) > double(e.size());
  VectorXd alphas(targets);
  for (Index target = 0; target < targets; ++target) {
    const ArrayXd explained = Penalised(own, target).c.square();
    double least = 0;  // Least squares' Σ wr².
    if (has_spare_rows) {
      const double alpha = own.alphas[target];
      least = own.noise(target).squares - ((alpha / (e + alpha)).square() * explained).sum();
    }
    const ArrayXd misfits = (least + lost.transpose().lazyProduct(explained.matrix()).array())
                                .max(1e-30 * explained.sum() + 1e-300);
    Index best = 0;
    (log_prior - free_observations(own) / 2 * misfits.log()).maxCoeff(&best);
    alphas[target] = grid[best] * own.system.alpha_unit;
    shares_[target] = shares[best];
  }
  return own.at(alphas);
}

Regression AdjustedFit::fit_groups(const Regression& own) {
  const System& system = own.system;
  const Index terms = system.rows.terms;
  const VectorXd references = reference_alphas(own, groups_);
  const VectorXd alphas =
      tune_adjusted(own, groups_, references, shapes_).cwiseMin(1e9 * references);
  shares_ = references.cwiseQuotient(references + alphas);
  Objective objective = system.objective;
  if (objective.penalty_factors.size() == 0) objective.penalty_factors.setOnes(terms);
  objective.penalty_factors.array() *= alphas(groups_).array() * system.alpha_unit;
  return own.under(objective, 1);
}

/// Σ wr² has the mean σ²·tr (I − H) if the coefficients follow the penalties' prior, and
/// σ²·tr (I − H)² if the penalised ones are 0. The second holds for the degrees of freedom that the
/// adjustment added, which are at least twice the shapes. Both become least squares' n − p.
std::pair<double, double> AdjustedFit::noise(Index target) const {
  const NoiseEstimate noise = regression_.noise(target);
  const double added = std::min(2 * shapes_.sum() / noise.parameters, 1.0);
  const double divisor = std::lerp(noise.df_left, noise.df_resid, added);
  return {noise.squares / divisor, divisor * (noise.df_left / noise.df_resid)};
}

/// With A = ΦᵀΦ + diag(alpha), the coefficients move by −A⁻¹·alpha·θ_g for a unit of log alpha_g.
/// In the root's coordinates that is α(e + α)^(−½)·V_gᵀθ_g, where θ = V·√e/(e + α)·c.
MatrixXd AdjustedFit::moves(Index target) const {
  const auto [e, c] = Penalised(regression_, target);
  const double variance = noise(target).first;
  if (e.size() == 0 || !(variance > 0)) return {};
  const double alpha = regression_.alphas[target];
  const VectorXd components = e.sqrt() / (e + alpha) * c;
  MatrixXd result =
      MatrixXd::Zero(regression_.fit.rank + Index{regression_.system.objective.fit_intercept},
                     has_groups() ? information_.size() : 1);
  auto moves = result.bottomRows(e.size());
  if (!has_groups()) {
    const ArrayXd kept = e / (e + alpha);
    moves = components / std::sqrt(information(regression_, kept.sum(), kept.square().sum(),
                                               shares_[target], 1, 1));
  }
  for (Index g = 0; g < information_.size(); ++g) {
    const VectorXd own = directions_[g].lazyProduct(components);
    moves.col(g) = directions_[g].transpose().lazyProduct(own) / std::sqrt(information_[g]);
  }
  moves.array().colwise() *= alpha * (e + alpha).rsqrt() / std::sqrt(variance);
  return result;
}

Regression unshrunk_fit(const Regression& own, const AdjustedFit* adjusted,
                        const std::vector<SmoothTerm>& smooths) {
  const bool has_groups = adjusted != nullptr && adjusted->has_groups();
  Objective objective = own.system.objective;
  if (smooths.empty()) {
    if (!has_groups) return own.at(VectorXd::Zero(1));
    // Least squares ignores the groups' factors, which lie so far apart as to cost it digits.
    objective.penalty_factors.resize(0);
    objective.standardize = true;
    return own.under(objective, 0);
  }
  std::optional<AdjustedFit> by_smooth;
  if (!has_groups) {
    // Each smooth term is a group, and any other terms make up the last.
    std::vector<Index> groups(own.system.rows.terms, std::ssize(smooths));
    for (Index group = 0; group < std::ssize(smooths); ++group) {
      for (const Index j : smooths[group].terms) groups[j] = group;
    }
    adjusted = &by_smooth.emplace(own, PenaltyChoice{true, std::move(groups)});
  }
  const VectorXd& factors = adjusted->regression().system.objective.penalty_factors;
  objective.penalty_factors.setZero(factors.size());
  // What a penalty shrinks away from one curve may pass for the effect of a related term, so the
  // curves are undersmoothed. Without this, simulated tests at 5% rejected up to 8% of true nulls.
  constexpr double undersmoothing = 0.25;
  for (const SmoothTerm& smooth : smooths)
    objective.penalty_factors(smooth.terms) = undersmoothing * factors(smooth.terms);
  // Leaving out terms that others span changes no contrast that the data identify, and spares the
  // decomposition from telling dependent unpenalised terms apart from the smooth ones.
  std::vector<Index> flat;
  for (Index j = 0; j < factors.size(); ++j) {
    if (objective.penalty_factors[j] == 0) flat.push_back(j);
  }
  for (const Index j : redundant_terms(own.system, std::move(flat)))
    objective.penalty_factors[j] = std::numeric_limits<double>::infinity();
  return own.under(objective, 1);
}

}  // namespace ridgeback::stats
