#include "solvers/cg/krylov.hpp"

#include <cmath>

namespace ridgeback::engine {
namespace {

using Eigen::ArrayXd;
using Lengths = ConjugateGradients::Lengths;

/// Column by column, reading the rows in turn.
ArrayXd dots(const RowMatrix& a, const RowMatrix& b) {
  if (a.cols() == 1)
    return ArrayXd::Constant(
        1, VectorXd::Map(a.data(), a.size()).dot(VectorXd::Map(b.data(), b.size())));
  ArrayXd sums = ArrayXd::Zero(a.cols());
  for (Index i = 0; i < a.rows(); ++i) sums += a.row(i).cwiseProduct(b.row(i)).transpose().array();
  return sums;
}

/// sum ← first + second·diag(factors). Eigen would walk a single column as rows of one entry.
void combine(RowMatrix& sum, const RowMatrix& first, const RowMatrix& second,
             const ArrayXd& factors) {
  if (sum.cols() == 1) {
    sum = first + factors[0] * second;
  } else {
    sum = first + second * factors.matrix().asDiagonal();
  }
}

/// Whether every eigenvalue of Lanczos' tridiagonal matrix is above `shift`, by the signs of the
/// pivots of its shifted LDLᵀ factorisation. Unshifted, these are 1/α.
bool ritz_values_exceed(const std::vector<Lengths>& lengths, double shift) {
  double change = -shift;
  for (const auto& [alpha, beta] : lengths) {
    const double pivot = 1 / alpha + change;
    if (!(pivot > 0)) return false;
    change = beta / alpha * change / pivot - shift;
  }
  return true;
}

}  // namespace

ConjugateGradients::ConjugateGradients(Product apply, const RowMatrix& right, double noise)
    : solution(RowMatrix::Zero(right.rows(), right.cols())),
      residual(right),
      lengths(right.cols()),
      apply_(std::move(apply)),
      noise_(noise),
      right_(right),
      direction_(right),
      right_norms_(dots(right, right).sqrt()),
      solution_norms_(ArrayXd::Zero(right.cols())),
      squares_(right_norms_.square()),
      largest_ritz_(solution_norms_),
      least_ritz_(solution_norms_),
      running_(squares_ > 0) {}

void ConjugateGradients::step() {
  const RowMatrix image = apply_(direction_);
  const ArrayXd curvatures = dots(direction_, image);
  running_ = running_ && curvatures > 0;
  const ArrayXd alphas = running_.select(squares_ / curvatures, 0);
  combine(solution, solution, direction_, alphas);
  combine(residual, residual, image, -alphas);
  const ArrayXd previous = std::exchange(squares_, dots(residual, residual));
  const ArrayXd betas = running_.select(squares_ / previous, 0);
  combine(direction_, residual, direction_, betas);
  solution_norms_ = dots(solution, solution).sqrt();
  for (Index k = 0; k < alphas.size(); ++k) {
    if (!running_[k]) continue;
    if (lengths[k].empty()) least_ritz_[k] = 1 / alphas[k];
    lengths[k].push_back({alphas[k], betas[k]});
    largest_ritz_[k] = std::max(largest_ritz_[k], 1 / alphas[k]);
    // Past this point a singular system's solution would drift along the null space.
    running_[k] = relative_residual(k) > rounding(k);
  }
}

double ConjugateGradients::relative_residual(Index column) const {
  return right_norms_[column] > 0 ? std::sqrt(squares_[column]) / right_norms_[column] : 0;
}

double ConjugateGradients::rounding(Index column) const {
  if (right_norms_[column] == 0) return 0;
  return 2 * noise_ * (1 + largest_ritz_[column] * solution_norms_[column] / right_norms_[column]);
}

void ConjugateGradients::finish() {
  residual = right_ - apply_(solution);
  squares_ = dots(residual, residual);
  running_.setConstant(false);
}

double ConjugateGradients::relative_error(Index column, double ceiling) {
  if (lengths[column].empty()) return relative_residual(column);
  double& least = least_ritz_[column];
  while (least > 0 && !ritz_values_exceed(lengths[column], least)) least /= 2;
  return std::sqrt(squares_[column]) / (std::min(least, ceiling) * solution_norms_[column]);
}

ShiftedSolutions::ShiftedSolutions(const ConjugateGradients& run, Index column,
                                   const VectorXd& shifts)
    : solutions(MatrixXd::Zero(run.residual.rows(), shifts.size())),
      residuals(VectorXd::Constant(shifts.size(), run.relative_residual(column))),
      run_(run),
      column_(column),
      shifts_(shifts),
      zeta_(VectorXd::Ones(shifts.size())),
      previous_zeta_(zeta_),
      directions_(run.residual.col(column).replicate(1, shifts.size())) {}

void ShiftedSolutions::follow(double tolerance) {
  const std::vector<Lengths>& lengths = run_.lengths[column_];
  const auto [alpha, beta] = lengths.back();
  const Lengths before = lengths.size() > 1 ? lengths.end()[-2] : Lengths{1, 0};
  const VectorXd residual = run_.residual.col(column_);
  for (Index l = 0; l < shifts_.size(); ++l) {
    if (residuals[l] <= tolerance) continue;
    // 1/ζ is the residual polynomial at −σ, and follows its three-term recurrence.
    const double ratio =
        1 / (1 + alpha * shifts_[l] +
             alpha * before.beta / before.alpha * (1 - zeta_[l] / previous_zeta_[l]));
    previous_zeta_[l] = std::exchange(zeta_[l], zeta_[l] * ratio);
    solutions.col(l) += alpha * ratio * directions_.col(l);
    directions_.col(l) = zeta_[l] * residual + beta * ratio * ratio * directions_.col(l);
    residuals[l] = zeta_[l] * run_.relative_residual(column_);
  }
}

}  // namespace ridgeback::engine
