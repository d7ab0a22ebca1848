#include "solvers/absorbed/absorbed_ridge.hpp"

#include <cmath>

#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "system/planner.hpp"
#include "system/positions.hpp"

namespace ridgeback::engine {

Range exclusive_terms(const data::Compressed& rows) {
  // For each term, one past the nearest earlier term that shares a row with it.
  std::vector<Index> earliest(rows.width());
  for (Index i = 0; i < rows.lines(); ++i) {
    Index start = 0;
    rows.for_each(i, [&](Index j, double value) {
      if (value != 0) earliest[j] = std::max(earliest[j], std::exchange(start, j + 1));
    });
  }
  Range longest{0, 0};
  for (Index j = 0, first = 0; j < rows.width(); ++j) {
    first = std::max(first, earliest[j]);
    if (j + 1 - first > longest.size) longest = {first, j + 1 - first};
  }
  return longest;
}

AbsorbedRidge::AbsorbedRidge(const ScaledDesign& design, Range levels)
    : design_(design),
      backend_(*design.rows.backend),
      levels_(levels),
      places_(design.rows.terms, -1),
      level_of_(design.rows.rows, levels.size),
      values_(Eigen::ArrayXd::Zero(design.rows.rows)),
      shares_(design.root_shares.cwiseAbs2()),
      sizes_(Eigen::ArrayXd::Zero(levels.size + 1)) {
  const Rows& rows = design.rows;
  const Scaling& scaling = design.scaling;
  const auto varies = [&](Index j) { return scaling.x.inverse_spreads[j] > 0; };
  const auto is_level = [&](Index j) {
    return j >= levels.first && j < levels.first + levels.size;
  };
  for (Index j = 0; j < rows.terms; ++j) {
    if (is_level(j) || !varies(j)) continue;
    places_[j] = std::ssize(others_);
    others_.push_back(j);
  }
  width_ = std::ssize(others_) + Index{scaling.objective.fit_intercept};
  // Every term is in units of its spread.
  const Eigen::ArrayXd penalties = scaling.ridge_diagonal(1);
  penalties_.setZero(width_);
  penalties_.head(std::ssize(others_)) = penalties(others_);
  level_penalties_ = penalties.segment(levels.first, levels.size);
  for (Index i = 0; i < rows.rows; ++i) {
    design.sparse(SparseView::Format::csr)->for_each(i, [&](Index j, double value) {
      if (value == 0 || !is_level(j) || !varies(j)) return;
      level_of_[i] = j - levels.first;
      values_[i] = value * scaling.x.inverse_spreads[j];
      sizes_[level_of_[i]] += shares_[i] * values_[i] * values_[i];
    });
  }
  targets_.resize(rows.rows, rows.targets);
  const Scaling::Side& y = scaling.y;
  backend_.transform(
      Reader(rows).read(Part::targets, {0, rows.rows}, {0, rows.targets}),
      Packing(backend_, y.columns.shift, y.columns.offset, y.inverse_spreads).transform(),
      targets_);

  const Index all = width_ + rows.targets;
  std::vector<RowMatrix> sums(backend_.workers(), RowMatrix::Zero(sizes_.size(), all));
  for_each_block([&](Range block, const MatrixXd& z, int worker) {
    for (Index k = 0, i = block.first; k < block.size; ++k, ++i)
      sums[worker].row(level_of_[i]) += shares_[i] * values_[i] * z.row(k);
  });
  for (std::size_t k = 1; k < sums.size(); ++k) sums[0] += sums[k];
  means_ = (sizes_ > 0).select(sizes_.inverse(), 0).matrix().asDiagonal() * sums[0];
  std::vector<MatrixXd> grams(backend_.workers(), MatrixXd::Zero(all, all));
  for_each_block([&](Range block, const MatrixXd& z, int worker) {
    backend_.add_gram(
        MatrixXd(design.root_shares.segment(block.first, block.size).asDiagonal() * z), 1,
        grams[worker], {});
  });
  within_ = MatrixXd::Zero(all, all);
  for (const MatrixXd& gram : grams) within_ += gram;
}

MatrixXd AbsorbedRidge::level_parts(Range block) const {
  MatrixXd parts(block.size, means_.cols());
  for (Index k = 0, i = block.first; k < block.size; ++k, ++i)
    parts.row(k) = values_[i] * means_.row(level_of_[i]);
  return parts;
}

void AbsorbedRidge::for_each_block(
    const std::function<void(Range, const MatrixXd&, int)>& visit) const {
  const Scaling::Side& x = design_.scaling.x;
  const data::Compressed& matrix = *design_.sparse(SparseView::Format::csr);
  const Index count = std::ssize(others_), all = width_ + targets_.cols();
  const Packing packing(backend_, x.columns.shift(others_), x.columns.offset(others_),
                        x.inverse_spreads(others_));
  Pass(backend_, targets_.rows(), backend_.granularity(all).block_rows)
      .run([&](Range block, int worker) {
        MatrixXd z = MatrixXd::Zero(block.size, all);
        for (Index k = 0; k < block.size; ++k) {
          matrix.for_each(block.first + k, [&](Index j, double value) {
            if (places_[j] >= 0) z(k, places_[j]) = value;
          });
        }
        backend_.transform(z.leftCols(count), packing.transform(), z.leftCols(count));
        z.middleCols(count, width_ - count).setOnes();
        z.rightCols(targets_.cols()) = targets_.middleRows(block.first, block.size);
        if (means_.size() > 0) z -= level_parts(block);
        visit(block, z, worker);
      });
}

std::pair<double, double> AbsorbedRidge::term_sizes() const {
  const Eigen::ArrayXd penalties = design_.scaling.ridge_diagonal(1);
  const Eigen::ArrayXd sizes = (penalties > 0).select(design_.rows.user_weight() / penalties, 0);
  if (!(sizes.maxCoeff() > 0)) throw Unsound();
  return {(sizes > 0).select(sizes, INFINITY).minCoeff(), sizes.maxCoeff()};
}

AbsorbedRidge::Solved AbsorbedRidge::solve(double alpha) const {
  const double lambda = alpha / design_.rows.user_weight();
  const Index targets = targets_.cols();
  Solved solved{.lost = Eigen::ArrayXd::Ones(sizes_.size())};
  const auto sizes = sizes_.head(levels_.size);
  solved.lost.head(levels_.size) =
      (sizes > 0).select(1 / (1 + sizes / (lambda * level_penalties_)), 1);
  MatrixXd gram = within_;
  backend_.add_gram(MatrixXd((solved.lost * sizes_).sqrt().matrix().asDiagonal() * means_), 1, gram,
                    {});
  gram.diagonal().head(width_) += (lambda * penalties_).matrix();
  solved.factor = gram.topLeftCorner(width_, width_);
  // A pivot that has lost ten digits would spoil the leverages.
  if (width_ > 0 &&
      !(backend_.cholesky(solved.factor) &&
        (solved.factor.diagonal().array().square() > 1e-10 * gram.diagonal().head(width_).array())
            .all()))
    throw Unsound();
  const MatrixXd minus_beta = -gram.bottomLeftCorner(targets, width_).transpose();
  if (width_ > 0) backend_.cholesky_solve(solved.factor, minus_beta);
  solved.recipe.resize(width_ + targets, targets);
  solved.recipe << minus_beta, MatrixXd::Identity(targets, targets);
  return solved;
}

MatrixXd AbsorbedRidge::held_out_errors(const VectorXd& alphas) const {
  const Index targets = targets_.cols();
  std::vector<Solved> solutions(alphas.size());
  std::vector<MatrixXd> maps(alphas.size());  // [L⁻ᵀ, the recipe]
  backend_.for_each(alphas.size(), backend_.workers(), [&](Index l, int) {
    solutions[l] = solve(alphas[l]);
    maps[l].setIdentity(width_ + targets, width_ + targets);
    const linalg::LapackThreads single(width_, 1);
    linalg::blas::solve_lower(solutions[l].factor, true, maps[l].topLeftCorner(width_, width_));
    maps[l].rightCols(targets) = solutions[l].recipe;
  });
  MatrixXd errors(targets_.rows(), alphas.size() * targets);
  for_each_block([&](Range block, const MatrixXd& within, int) {
    const MatrixXd parts = level_parts(block);
    const auto levels = Eigen::ArrayX<Index>::Map(&level_of_[block.first], block.size);
    const Eigen::ArrayXd shares = shares_.segment(block.first, block.size);
    const Eigen::ArrayXd values = values_.segment(block.first, block.size);
    // Exactly 1 for a row that has its level to itself.
    const Eigen::ArrayXd sizes = sizes_(levels),
                         own = (sizes > 0).select(shares * values * values / sizes, 0);
    MatrixXd z(within.rows(), within.cols()), images = z;
    Eigen::ArrayXd lost, slack, of_level;
    for (Index l = 0; l < alphas.size(); ++l) {
      lost = solutions[l].lost(levels);
      z = within + lost.matrix().asDiagonal() * parts;
      backend_.multiply(z, maps[l], images, false);
      slack = of_level = (1 - own) + lost * own;
      for (Index j = 0; j < width_; ++j) slack -= shares * images.col(j).array().square();
      if (!(slack > 1e-7 * of_level).all()) throw Unsound();
      for (Index k = 0; k < targets; ++k) {
        errors.col(l * targets + k).segment(block.first, block.size) =
            images.col(width_ + k).array() / slack * design_.scaling.y.spreads[k];
      }
    }
  });
  return errors;
}

double AbsorbedRidge::refine(Solved& solved, double lambda) const {
  if (width_ == 0) return 0;
  std::vector<MatrixXd> sums(backend_.workers(), MatrixXd::Zero(width_, targets_.cols()));
  for_each_block([&](Range block, const MatrixXd& z, int worker) {
    const MatrixXd residuals = shares_.segment(block.first, block.size).matrix().asDiagonal() *
                               linalg::product(z, solved.recipe);
    backend_.multiply(z.leftCols(width_).transpose(), residuals, sums[worker], true);
  });
  auto minus_beta = solved.recipe.topRows(width_);
  const MatrixXd between =
      (solved.lost * sizes_).matrix().asDiagonal() * linalg::product(means_, solved.recipe);
  MatrixXd step = linalg::product(means_.leftCols(width_).transpose(), between) +
                  (lambda * penalties_).matrix().asDiagonal() * minus_beta;
  for (const MatrixXd& sum : sums) step += sum;
  backend_.cholesky_solve(solved.factor, step);
  minus_beta -= step;
  // The targets have spread 1, so coefficients far under that are as good as 0.
  return (step.colwise().norm().array() / minus_beta.colwise().norm().array().max(1e-3)).maxCoeff();
}

Fit AbsorbedRidge::fit(const VectorXd& alphas) const {
  const Rows& rows = design_.rows;
  const Scaling& scaling = design_.scaling;
  const Index count = std::ssize(others_);
  MatrixXd theta(rows.terms, rows.targets);
  VectorXd freedom(rows.targets);
  int steps = 0;
  for (const auto& [alpha, targets] : positions_of(alphas)) {
    const double lambda = alpha / rows.user_weight();
    Solved solved = solve(alpha);
    constexpr int most_steps = 4;
    for (int step = 0; !(refine(solved, lambda) <= promise(rows.scalar).coefficients);) {
      if (++step == most_steps) throw Unsound();
      steps = std::max(steps, step);
    }
    const MatrixXd level_means = linalg::product(means_, solved.recipe);
    for (const Index k : targets) {
      VectorXd u = VectorXd::Zero(rows.terms);
      u(others_) = -solved.recipe.col(k).head(count);
      u.segment(levels_.first, levels_.size) =
          ((1 - solved.lost) * level_means.col(k).array()).head(levels_.size);
      theta.col(k) = scaling.to_user(u, k);
    }
    // The leverages add up to Σ(1 − κ) + tr(S⁻¹(S − λP − Σ κ(1 − κ)D·mmᵀ)).
    MatrixXd held = MatrixXd::Zero(width_, width_);
    backend_.add_gram(
        MatrixXd((solved.lost * (1 - solved.lost) * sizes_).sqrt().matrix().asDiagonal() *
                 means_.leftCols(width_)),
        1, held, {});
    held = held.selfadjointView<Eigen::Lower>().toDenseMatrix();
    held.diagonal() += (lambda * penalties_).matrix();
    if (width_ > 0) backend_.cholesky_solve(solved.factor, held);
    freedom(targets).setConstant((1 - solved.lost).sum() + double(width_) - held.trace());
  }
  Fit result = scaling.fit(rows, theta, "absorbed");
  result.degrees_of_freedom = freedom;
  result.report.refinement_steps = steps;
  return result;
}

}  // namespace ridgeback::engine
