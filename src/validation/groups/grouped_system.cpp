#include "validation/groups/grouped_system.hpp"

#include <cmath>

#include "data/chosen_targets.hpp"
#include "ridgeback/error.hpp"
#include "solvers/direct/decomposition.hpp"
#include "solvers/direct/factors/cholesky.hpp"
#include "system/positions.hpp"

namespace ridgeback::engine {
namespace {

using Eigen::indexing::all;

/// The evidence is read off the Gram matrix, so that is in double whatever the input.
System summarise(const Rows& rows, const Objective& objective) {
  Plan in_double = plan(rows, objective.fit_intercept, Purpose::path);
  in_double.gram = float64;
  return {rows, objective, in_double};
}

MatrixXd columns_of(const Backend& backend, const MatrixView& matrix,
                    std::span<const Index> which) {
  MatrixXd result(matrix.rows, which.size());
  for (Index k = 0; k < result.cols(); ++k)
    backend.copy(matrix.middle_cols(which[k], 1), result.col(k));
  return result;
}

/// (LLᵀ)⁻¹. Each panel of it needs only the part of L below and right of its corner.
MatrixXd inverse_from(const Backend& backend, const MatrixView& factor) {
  MatrixXd inverse = MatrixXd::Identity(factor.rows, factor.rows);
  const Index panel = std::max<Index>(32, factor.rows / 10);
  for (Index first = 0; first < factor.rows; first += panel) {
    const Index left = factor.rows - first;
    backend.cholesky_solve(factor.block(first, first, left, left),
                           inverse.block(first, first, left, std::min(panel, left)));
  }
  return inverse.selfadjointView<Eigen::Lower>();
}

}  // namespace

GroupedSystem::GroupedSystem(const Rows& rows, const Objective& objective,
                             const std::vector<Index>& of_terms, Index groups)
    : GroupedSystem(summarise(rows, objective), of_terms, groups) {}

GroupedSystem::GroupedSystem(System summarised, std::vector<Index> of_terms, Index groups)
    : system(std::move(summarised)), of_terms_(std::move(of_terms)), groups_(groups) {
  for (Index j = 0; j < system.rows.terms; ++j) {
    if (system.term_metric[j] == 0) of_terms_[j] = -1;
  }
  for (const Index j : system.covariate_terms) of_terms_[j] = -1;
  system.wide() ? reduce_rows() : reduce_columns();
  moments = kernels->moments();
  squares = rest + column_sums(backend(), coordinates).col(1);
  free_rows =
      double(system.rows.positive_rows - Index{system.objective.fit_intercept} - unpenalised);
  if (free_rows < 1) {
    throw InvalidInput("the unpenalised terms fit all ", system.rows.positive_rows,
                       " rows exactly, which leaves no evidence for any penalty\n",
                       "hint: add rows, or give fewer terms a penalty factor of 0");
  }
}

void GroupedSystem::reduce_columns() {
  const Decomposition whole{System(system)};
  rank = whole.spectrum.rank;
  unpenalised = whole.spectrum.unpenalised;
  const Index order = rank - unpenalised;
  projections_ = whole.projections;
  coordinates = {projections_.middle_rows(unpenalised, order), projections_.owner};
  rest = whole.residual_squares();
  overlaps_ =
      backend().product(MatrixXd(backend().download(system.gram).selfadjointView<Eigen::Lower>()),
                        whole.spectrum.basis);
  VectorXd metric = system.term_metric;
  metric(system.covariate_terms).setZero();
  terms_ = metric.asDiagonal() * backend().download(overlaps_.middle_cols(unpenalised, order));
  gram_.setZero(terms_.rows(), terms_.rows());
  backend().add_gram(MatrixView(terms_).transposed(), 1, gram_, {});
  kernels.emplace(backend(), of_terms_, groups_, order).add(terms_);
}

void GroupedSystem::reduce_rows() {
  const Index order = system.order(), targets = system.rows.targets;
  unpenalised = system.covariates.span.cols;
  kernels.emplace(backend(), of_terms_, groups_, order);
  Reader reader(system.rows);
  Scratch scratch;
  Pass(backend(), system.rows.terms, 1920, 1).run([&](Range block, int) {
    const MatrixView terms = system.room_for(scratch, block.size, float64);
    system.read(reader, block, terms);
    kernels->add(terms);
  });
  coordinates = backend().matrix(order, targets, system.rows.scalar);
  Pass(backend(), targets, 1024, 1).run([&](Range tile, int) {
    const MatrixView y = scratch.get(backend(), order, tile.size);
    system.read_targets(reader, {0, order}, tile, y);
    system.covariates.project_out(backend(), y.transposed());
    backend().copy(y, coordinates.middle_cols(tile.first, tile.size));
  });
  rest.setZero(targets);
}

MatrixXd GroupedSystem::coordinates_of(std::span<const Index> targets) const {
  return columns_of(backend(), coordinates, targets);
}

std::optional<GroupFit> GroupedSystem::fit_by_kernels(std::span<const Index> targets,
                                                      const VectorXd& alphas) const {
  // With P = (I + Σ γ_g·K_g)⁻¹ and a = P·y: θ_g = γ_g·Φ_gᵀa, and df_g = γ_g·tr(P·K_g).
  const VectorXd variances = alphas.cwiseInverse();
  const Array factor = kernels->sum(variances);
  auto diagonal = MatrixXd::Map(doubles(factor), factor.rows, factor.rows).diagonal().array();
  diagonal += 1;
  if (!backend().cholesky(factor)) return {};
  const MatrixXd inverse = inverse_from(backend(), factor);
  GroupFit fit{variances.cwiseProduct(kernels->traces(inverse)), MatrixXd(groups_, targets.size()),
               VectorXd(targets.size()), 2 * diagonal.log().sum()};
  constexpr Index tile = 1024;
  for (Index first = 0; first < std::ssize(targets); first += tile) {
    const auto some = targets.subspan(first, std::min(tile, std::ssize(targets) - first));
    const MatrixXd y = coordinates_of(some), a = backend().download(y);
    backend().cholesky_solve(factor, a);
    fit.squared_norms.middleCols(first, y.cols()) =
        variances.cwiseAbs2().asDiagonal() * kernels->forms(a);
    fit.misfits.segment(first, y.cols()) =
        rest(some) + a.cwiseProduct(y).colwise().sum().transpose();
  }
  return fit;
}

GroupPenalties GroupedSystem::tune(std::span<const Index> targets,
                                   const GroupSearch& search) const {
  // The Gram matrix is quicker, but holds several copies of the targets' products.
  if (!system.wide() && (std::ssize(targets) * gram_.rows() <= 1 << 22 || kernels->order() == 0)) {
    MatrixXd cross(gram_.rows(), targets.size());
    backend().multiply(terms_, coordinates_of(targets), cross, false);
    // A term without a group has only zeros here, and may stand in the last.
    std::vector<Index> labels = of_terms_;
    std::ranges::replace(labels, -1, groups_ - 1);
    GroupPenalties found =
        tune_groups(GroupedSummary{gram_, cross, squares(targets), free_rows, labels}, search);
    found.alphas.conservativeResizeLike(VectorXd::Constant(groups_, INFINITY));
    found.degrees_of_freedom.conservativeResizeLike(VectorXd::Zero(groups_));
    return found;
  }
  const auto fit_at = [&](const VectorXd& alphas) { return fit_by_kernels(targets, alphas); };
  const VectorXd scales = moments.col(0).cwiseQuotient(kernels->sizes().cwiseMax(1.0));
  return tune_groups(GroupProblem{fit_at, scales, squares(targets), free_rows}, search);
}

System GroupedSystem::narrowed(const std::vector<Index>& targets, const VectorXd& variances) const {
  System part = system;
  part.rows.source = data::chosen_targets(system.rows.source, targets);
  part.rows.targets = std::ssize(targets);
  part.plan.few_targets = true;
  Columns& y = part.y;
  for (VectorXd* values : {&y.shift, &y.offset, &y.unit, &y.deviation, &y.spread, &y.magnitude})
    *values = (*values)(targets).eval();
  for (Index j = 0; j < part.rows.terms; ++j) {
    if (of_terms_[j] >= 0)
      part.full_metric[j] = part.term_metric[j] *= std::sqrt(variances[of_terms_[j]]);
  }
  if (!part.wide()) {
    part.metric = part.term_metric;
    part.y_packing = {backend(), y};
    part.right = system.plan.few_targets
                     ? backend().clone(columns_of(backend(), system.right, targets))
                     : backend().product(overlaps_, columns_of(backend(), projections_, targets));
    return part;
  }
  part.x_packing = part.reflected(Part::terms, part.term_metric);
  part.y_packing = part.reflected(Part::targets, VectorXd::Ones(part.rows.targets));
  part.gram = kernels->sum(variances);
  // The covariates' span is no part of the problem, and should not count in its condition.
  const double typical = variances.dot(moments.col(0)) / double(part.order());
  backend().add_gram(part.covariates.span.transposed(), typical, part.gram, {});
  part.gram_diagonal = backend().download(linalg::diagonal(part.gram));
  part.right = backend().matrix(part.order(), part.rows.targets);
  Reader reader(part.rows);
  part.read_targets(reader, {0, part.order()}, {0, part.rows.targets}, part.right);
  if (unpenalised > 0)
    part.covariates.targets = backend().product(part.covariates.span.transposed(), part.right);
  return part;
}

Fit GroupedSystem::fit(const std::vector<Index>& targets, const VectorXd& variances,
                       const VectorXd& alphas) const {
  System part = narrowed(targets, variances);
  double condition = 0;  // At the least penalty, which comes first.
  const auto solve = [&](const MatrixView& right, Range some) {
    MatrixXd z = backend().download(right);
    part.covariates.project_out(backend(), z.transpose());
    for (const auto& [alpha, places] : positions_of(alphas.segment(some.first, some.size))) {
      const Cholesky factor(part, alpha);
      if (condition == 0) condition = factor.condition();
      z(all, places) = backend().download(factor.solve(MatrixXd(z(all, places))));
    }
    part.covariates.project_out(backend(), z.transpose());
    return backend().clone(z);
  };
  const Array z = solve(part.right, {0, alphas.size()});
  if (condition * gram_noise(float64) < 1e-2) {
    const Estimate first{z, alphas, gram_noise(float64) * condition, condition, solve, "cholesky"};
    if (std::optional<Fit> fit = if_sound(finish(part, first, rank))) return *std::move(fit);
  }
  // The penalties are too small to hide dependent terms, so the rank has to be decided.
  if (part.wide()) {
    part.gram = kernels->sum(variances);
    part.gram_diagonal = backend().download(linalg::diagonal(part.gram));
  }
  const VectorXd user_alphas = alphas * part.alpha_unit;
  return Decomposition(std::move(part)).fit(user_alphas);
}

}  // namespace ridgeback::engine
