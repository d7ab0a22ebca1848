// With p = uᵀy/√n and l = λ/(μ + λ), the training error is least squares' plus Σ l²p². Each p² is
// its direction's signal plus σ²/n on average, so Σ l²(p² − σ²/n) estimates the bias. That is the
// training error less σ²(n − 2df₁ + df₂)/n, without the cancellation.

#include <limits>

#include "linalg/products.hpp"
#include "ridgeback/diagnosis.hpp"
#include "theory/shares.hpp"

namespace ridgeback {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Sums over the directions, penalties × targets.
struct Sums {
  MatrixXd lost_signal;  ///< Σ l²p²
  MatrixXd lost;         ///< Σ l²
  MatrixXd kept;         ///< Σ (1 − l)²
};

RiskEstimate assemble(const Path& path, const Sums& sums, std::optional<double> known) {
  const Index intercept = path.objective().fit_intercept ? 1 : 0;
  const auto n = static_cast<double>(path.rows());
  const VectorXd residual = path.least_squares_errors();
  RiskEstimate estimate{.spare_rows = std::max<Index>(0, path.rows() - path.rank() - intercept)};
  if (known || estimate.spare_rows == 0) {
    estimate.noise.setConstant(residual.size(),
                               known.value_or(std::numeric_limits<double>::quiet_NaN()));
  } else {
    estimate.noise = residual * (n / estimate.spare_rows);
  }
  const VectorXd share = estimate.noise / n;
  estimate.training_error = sums.lost_signal.rowwise() + residual.transpose();
  estimate.bias = sums.lost_signal - sums.lost * share.asDiagonal();
  // With σ² known, what least squares leaves beyond the noise is bias as well.
  if (known) estimate.bias.rowwise() += (residual - estimate.spare_rows * share).transpose();
  estimate.variance = (sums.kept.array() + double(intercept)).matrix() * share.asDiagonal();
  estimate.risk = (estimate.bias + estimate.variance).rowwise() + estimate.noise.transpose();
  estimate.new_rows.setZero(estimate.risk.rows(), estimate.risk.cols());
  return estimate;
}

}  // namespace

RiskEstimate estimate_risk(const Path& path, const VectorXd& lambdas, std::optional<double> noise) {
  if (noise && !(*noise >= 0 && std::isfinite(*noise))) {
    throw InvalidInput("the noise's variance is ", *noise, "; give a finite value of 0 or more");
  }
  const VectorXd eigenvalues = path.eigenvalues();
  const MatrixXd squares = path.projections().cwiseAbs2();
  for (const double lambda : lambdas) stats::check_penalty(lambda);
  // All penalties at once, since a tiny fit would notice a Shares for each.
  MatrixXd lost = eigenvalues * lambdas.cwiseAbs().cwiseInverse().transpose();
  const VectorXd kept = (1 + lost.array().inverse()).square().inverse().colwise().sum();
  lost = (1 + lost.array()).square().inverse();
  const Index targets = squares.cols();
  return assemble(
      path,
      {lost.size() == 0 ? MatrixXd::Zero(lambdas.size(), targets)
                        : linalg::product(MatrixView(lost).transposed(), squares),
       lost.colwise().sum().transpose().replicate(1, targets), kept.replicate(1, targets)},
      noise);
}

RiskEstimate estimate_risk(const Path& path, const Model& model) {
  const VectorXd eigenvalues = path.eigenvalues();
  const MatrixXd projections = path.projections();
  const Index targets = projections.cols();
  if (model.lambdas.size() != targets) {
    throw InvalidInput("the model has ", model.lambdas.size(), " penalties, but the path has ",
                       targets, " targets; give a model that this path fitted");
  }
  Sums sums{MatrixXd(1, targets), MatrixXd(1, targets), MatrixXd(1, targets)};
  for (Index k = 0; k < targets; ++k) {
    const stats::Shares shares(eigenvalues, model.lambdas[k]);
    sums.lost_signal(k) = (shares.lost * projections.col(k).array()).square().sum();
    sums.lost(k) = shares.lost.square().sum();
    sums.kept(k) = shares.kept.square().sum();
  }
  return assemble(path, sums, {});
}

}  // namespace ridgeback
