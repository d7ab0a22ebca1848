#include "discover/growing_fit.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "linalg/products.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::formula {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Eigen::indexing::all;
using linalg::product;
namespace blas = linalg::blas;

constexpr double least_misfit =
    1e-12;  // Below it, a fit is exact as far as a Gram matrix can tell.

MatrixXd inner(const MatrixView& a, const MatrixView& b, int threads = 1) {
  if (a.empty() || b.empty()) return MatrixXd::Zero(a.cols, b.cols);
  return product(a.transposed(), b, threads);
}

MatrixXd outer(const MatrixView& a, const MatrixView& b, int threads = 1) {
  return inner(a.transposed(), b, threads);
}

/// L·b or Lᵀ·b for a lower triangular L, in panels that pass over most of its zeros.
MatrixXd lower_times(const MatrixXd& lower, bool transposed, const MatrixXd& b, int threads) {
  const Index size = lower.rows(), panel = std::max<Index>(96, size / 5 + 1);
  MatrixXd result(size, b.cols());
  for (Index first = 0; first < size; first += panel) {
    const Index count = std::min(panel, size - first), end = first + count;
    result.middleRows(first, count) =
        transposed ? inner(lower.block(first, first, size - first, count),
                           b.bottomRows(size - first), threads)
                   : outer(lower.block(first, 0, count, end), b.topRows(end), threads);
  }
  return result;
}

double half_log_determinant(const MatrixXd& factor) {
  return factor.diagonal().array().log().sum();
}

}  // namespace

Index Group::width() const {
  Index sum = 0;
  for (const auto& block : blocks) sum += block->width();
  return sum;
}

Values Group::on(MarginValues& margins) const {
  if (blocks.size() == 1) return blocks[0]->on(margins);
  Values joint{.dense = MatrixXd(margins.rows(), width())};
  for (const auto& block : blocks) {
    Values values = block->on(margins);
    values.make_dense();
    joint.dense.middleCols(joint.width, values.width) = values.dense;
    joint.width += values.width;
  }
  return joint;
}

GrowingFit::GrowingFit(const Sample& sample, MarginValues& margins, const VectorXd& targets,
                       int threads)
    : sample_(&sample),
      margins_(&margins),
      threads_(threads),
      mean_(sample.mean(targets)),
      roots_(sample.weights.cwiseSqrt()),
      targets_(roots_.array() * (targets.array() - mean_)),
      summary_{.cross = MatrixXd(0, 1),
               .target_squares = VectorXd::Constant(1, targets_.squaredNorm()),
               .rows = double(sample.rows() - 1)} {
  refit();
}

GrowingFit::Member GrowingFit::prepare(const Group& group) const {
  Member member{group, group.on(*margins_)};
  Values& values = member.values;
  const double total = sample_->weights.sum();
  member.means = values.transposed_times(sample_->weights) / total;
  member.scales.setOnes(values.width);
  if (values.is_sparse()) {
    for (Index i = 0; i < roots_.size(); ++i) {
      for (Index e = values.starts[i]; e < values.starts[i + 1]; ++e)
        values.entries[e] *= roots_[i];
    }
    return member;
  }
  Index j = 0;
  for (const auto& block : group.blocks) {
    for (const Index end = j + block->width(); j < end; ++j) {
      auto column = values.dense.col(j);
      column = roots_.array() * (column.array() - member.means[j]);
      if (!block->is_in_user_units()) continue;
      const double deviation = column.stableNorm() / std::sqrt(total);
      column *= member.scales[j] =
          deviation > 1e-13 * std::abs(member.means[j]) ? 1 / deviation : 0;
    }
  }
  return member;
}

MatrixXd GrowingFit::cross(const Member& left, const Member& right) const {
  const Values &a = left.values, &b = right.values;
  if (!b.is_sparse()) return a.transposed_times(b.dense, threads_);
  if (!a.is_sparse()) return b.transposed_times(a.dense, threads_).transpose();
  MatrixXd sums = -sample_->weights.sum() * left.means * right.means.transpose();
  for (Index i = 0; i < roots_.size(); ++i) {
    for (Index f = b.starts[i]; f < b.starts[i + 1]; ++f) {
      for (Index e = a.starts[i]; e < a.starts[i + 1]; ++e)
        sums(a.indices[e], b.indices[f]) += a.entries[e] * b.entries[f];
    }
  }
  return sums;
}

MatrixXd GrowingFit::times(const Member& member, const MatrixXd& matrix) const {
  MatrixXd result = member.values.times(matrix);
  if (member.values.is_sparse()) result -= roots_.lazyProduct(inner(member.means, matrix));
  return result;
}

MatrixView GrowingFit::dense() const {
  return {dense_.data(), roots_.size(), std::ssize(dense_terms_), 1, roots_.size()};
}

MatrixXd GrowingFit::times(const MatrixXd& matrix) const {
  MatrixXd result = outer(dense(), MatrixXd(matrix(dense_terms_, all)), threads_);
  for (const Member& member : members_) {
    if (member.values.is_sparse())
      result += times(member, matrix.middleRows(member.first, member.values.width));
  }
  return result;
}

GrowingFit::Trial GrowingFit::try_out(std::span<const Group> groups) const {
  Trial trial;
  Index size = 0;
  for (const Group& group : groups) {
    trial.members.emplace_back(prepare(group)).first = size;
    size += group.width();
  }
  trial.gram.resize(size, size);
  trial.cross.resize(width(), size);
  trial.scores.resize(size);
  const auto model_columns = MatrixXd::Map(dense_.data(), roots_.size(), std::ssize(dense_terms_));
  for (const Member& member : trial.members) {
    const Values& values = member.values;
    auto with_model = trial.cross.middleCols(member.first, values.width);
    with_model(dense_terms_, all) =
        values.is_sparse() ? MatrixXd(values.transposed_times(model_columns, threads_).transpose())
                           : inner(dense(), values.dense, threads_);
    for (const Member& other : members_) {
      if (other.values.is_sparse())
        with_model.middleRows(other.first, other.values.width) = cross(other, member);
    }
    for (const Member& other : trial.members) {
      if (other.first > member.first) break;
      const MatrixXd sums = cross(other, member);
      trial.gram.block(other.first, member.first, sums.rows(), sums.cols()) = sums;
      trial.gram.block(member.first, other.first, sums.cols(), sums.rows()) = sums.transpose();
    }
    trial.scores.segment(member.first, values.width) = values.transposed_times(residuals_);
  }
  trial.whitened =
      lower_times(factor_.inverse, false, factor_.deviations.asDiagonal() * trial.cross, threads_);
  trial.novelty = trial.gram - inner(trial.whitened, trial.whitened, threads_);
  return trial;
}

GrowingFit::Offer GrowingFit::offer(const Trial& trial, Index groups) const {
  const Member& last = trial.members[groups - 1];
  const Index size = last.first + last.values.width;
  const double trace = trial.novelty.diagonal().head(size).sum();
  const double whole = trial.gram.diagonal().head(size).sum();
  Offer best{groups};
  if (!(trace > 1e-10 * whole) || misfit() <= least_misfit) return best;
  // From about one degree of freedom down in steps of 4, until the evidence is clearly past its
  // top.
  MatrixXd factor;
  for (int step = 0; std::ldexp(trace, -2 * step) > 1e-11 * whole; ++step) {
    const double alpha = std::ldexp(trace, -2 * step);
    factor = trial.novelty.topLeftCorner(size, size) / alpha;
    factor.diagonal().array() += 1;
    if (!blas::potrf(factor)) break;
    VectorXd solved = trial.scores.head(size);
    blas::solve_lower(factor, false, solved);
    const double kept =
        std::max(1 - solved.squaredNorm() / alpha / left_over(), least_misfit / misfit());
    const double gain = -half_log_determinant(factor) - summary_.rows / 2 * std::log(kept);
    if (gain < best.gain - 2) break;
    if (gain <= best.gain) continue;
    blas::solve_lower(factor, true, solved);
    best = {groups, gain, alpha, solved / alpha};
  }
  return best;
}

VectorXd GrowingFit::change(const Trial& trial, const Offer& offer) const {
  const MatrixXd absorbed =
      outer(trial.whitened.leftCols(offer.coefficients.size()), offer.coefficients);
  VectorXd result = -times(factor_.deviations.asDiagonal() * inner(factor_.inverse, absorbed));
  for (const Member& member : std::span(trial.members).first(offer.groups))
    result += times(member, offer.coefficients.segment(member.first, member.values.width));
  return result;
}

double GrowingFit::local_noise(const VectorXd& change) const {
  return double(change.size()) * change.cwiseProduct(residuals_).squaredNorm() /
         change.squaredNorm() / residuals_.squaredNorm();
}

void GrowingFit::accept(Trial trial, const Offer& offer, const VectorXd& change) {
  const Index old = width(), size = offer.coefficients.size(), total = old + size;
  const double deviation = 1 / std::sqrt(offer.alpha);
  // The factor gains the rows [deviation·whitenedᵀ, corner].
  MatrixXd corner = trial.novelty.topLeftCorner(size, size) / offer.alpha;
  corner.diagonal().array() += 1;
  blas::potrf(corner);
  MatrixXd rows(size, total + 1);
  rows << -deviation * lower_times(factor_.inverse, true, trial.whitened.leftCols(size), threads_)
                           .transpose(),
      MatrixXd::Identity(size, size), deviation * trial.scores.head(size);
  blas::solve_lower(corner, false, rows);
  factor_.inverse.conservativeResize(total, total);
  factor_.inverse.rightCols(size).setZero();
  factor_.inverse.bottomRows(size) = rows.leftCols(total);
  factor_.projections.conservativeResize(total, 1);
  factor_.projections.bottomRows(size) = rows.rightCols(1);
  factor_.deviations.conservativeResize(total);
  factor_.deviations.tail(size).setConstant(deviation);
  factor_.log_determinant += 2 * half_log_determinant(corner);
  residuals_ -= change;

  summary_.gram.conservativeResize(total, total);
  summary_.gram.rightCols(size) << trial.cross.leftCols(size), trial.gram.topLeftCorner(size, size);
  summary_.gram.bottomLeftCorner(size, old) = trial.cross.leftCols(size).transpose();
  summary_.cross.conservativeResize(total, 1);
  for (Member& member : std::span(trial.members).first(offer.groups)) {
    Values& values = member.values;
    member.first += old;
    member.alpha = offer.alpha;
    summary_.cross.middleRows(member.first, values.width) = values.transposed_times(targets_);
    summary_.groups.insert(summary_.groups.end(), values.width, std::ssize(members_));
    dense_.insert(dense_.end(), values.dense.data(), values.dense.data() + values.dense.size());
    for (Index j = 0; j < values.dense.cols(); ++j) dense_terms_.push_back(member.first + j);
    values.dense = MatrixXd();
    members_.push_back(std::move(member));
  }
}

void GrowingFit::refit() {
  VectorXd alphas(members_.size());
  for (Index g = 0; g < alphas.size(); ++g) alphas[g] = members_[g].alpha;
  std::optional<engine::GroupFactor> factor = engine::factor_groups(summary_, alphas, threads_);
  if (!factor)
    throw InvalidInput("the terms' products are too large to factor\nhint: rescale the columns");
  factor_ = *std::move(factor);
  residuals_ = targets_ - times(factor_.coefficients);
}

void GrowingFit::retune() {
  const VectorXd theta = coefficients();
  const double noise = left_over() / summary_.rows;
  for (Member& member : members_) {
    const Index first = member.first, size = member.values.width;
    const double freedom =
        double(size) - factor_.inverse.block(first, first, width() - first, size).squaredNorm();
    const double wanted =
        noise * std::max(freedom, 1e-9) / theta.segment(first, size).squaredNorm();
    // The bounds keep the system well within what can be factored; loss_without() drops a group.
    const double scale = summary_.gram.diagonal().segment(first, size).sum();
    member.alpha = std::clamp(std::clamp(wanted, member.alpha / 30, member.alpha * 30),
                              1e-12 * scale, 1e6 * scale);
  }
}

VectorXd GrowingFit::coefficients() const {
  return factor_.deviations.asDiagonal() * inner(factor_.inverse, factor_.projections);
}

double GrowingFit::loss_without(const std::vector<Index>& members) const {
  std::vector<Index> terms;
  for (const Index g : members) {
    for (Index j = 0; j < members_[g].values.width; ++j) terms.push_back(members_[g].first + j);
  }
  // Savage and Dickey's ratio: the prior's density at 0 over the posterior's.
  const Index first = std::ranges::min(terms);  // Above it, these columns hold zeros.
  const MatrixXd root = factor_.inverse.bottomRows(width() - first)(all, terms);
  MatrixXd covariance = inner(root, root);
  const MatrixXd means = inner(root, factor_.projections.bottomRows(root.rows()));
  if (!blas::potrf(covariance)) return std::numeric_limits<double>::infinity();
  blas::solve_lower(covariance, false, means);
  return half_log_determinant(covariance) +
         summary_.rows / 2 * std::log1p(means.squaredNorm() / left_over());
}

void GrowingFit::improve(const std::vector<Index>& members) {
  retune();
  if (members.empty()) return refit();
  const Index rows = roots_.size();
  std::vector<Index> kept;
  std::vector<Member> before = std::exchange(members_, {});
  summary_.groups.clear();
  dense_terms_.clear();
  for (Index g = 0, column = 0; g < std::ssize(before); ++g) {
    Member& member = before[g];
    const bool stays = std::ranges::count(members, g) == 0;
    for (Index j = 0; j < member.values.width; ++j) {
      column += member.values.is_sparse() ? 0 : 1;
      if (!member.values.is_sparse() && stays) {
        std::memmove(&dense_[std::ssize(dense_terms_) * rows], &dense_[(column - 1) * rows],
                     rows * sizeof(double));
        dense_terms_.push_back(std::ssize(kept));
      }
      if (stays) kept.push_back(member.first + j);
    }
    if (!stays) continue;
    member.first = std::ssize(summary_.groups);
    summary_.groups.resize(kept.size(), std::ssize(members_));
    members_.push_back(std::move(member));
  }
  dense_.resize(dense_terms_.size() * rows);
  summary_.gram = summary_.gram(kept, kept).eval();
  summary_.cross = summary_.cross(kept, all).eval();
  refit();
}

double GrowingFit::misfit() const {
  const double squares = summary_.target_squares[0];
  return squares > 0 ? std::max(1 - factor_.projections.squaredNorm() / squares, least_misfit)
                     : least_misfit;
}

double GrowingFit::log_evidence() const {
  return -(factor_.log_determinant + summary_.rows * std::log(misfit())) / 2;
}

VectorXd GrowingFit::fitted() const {
  return mean_ + (targets_ - residuals_).array() / roots_.array();
}

VectorXd GrowingFit::left_out() const {
  const VectorXd leverages =
      times(factor_.deviations.asDiagonal() * factor_.inverse.transpose()).rowwise().squaredNorm() +
      sample_->weights / sample_->weights.sum();
  return mean_ + (targets_.array() - residuals_.array() / (1 - leverages.array()).max(1e-6)) /
                     roots_.array();
}

VectorXd GrowingFit::predict(const MatrixView& cells) const {
  const VectorXd theta = coefficients();
  MarginValues margins(cells);
  VectorXd sums = VectorXd::Constant(cells.rows, mean_);
  for (const Member& member : members_) {
    const VectorXd own =
        member.scales.cwiseProduct(theta.segment(member.first, member.values.width));
    sums.array() += member.group.on(margins).times(own).array() - member.means.dot(own);
  }
  return sums;
}

}  // namespace ridgeback::formula
