#include "fit/criteria.hpp"

#include <cmath>

#include "fit/leave_one_out.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {

Eigen::VectorXd Curve::joint_scores() const {
  if (criterion != Criterion::evidence || scores.cols() == 1) return scores.rowwise().mean();
  // Each target has its own noise level, so likelihoods multiply. A constant target has no say.
  Eigen::VectorXd logs = Eigen::VectorXd::Zero(scores.rows());
  Index counted = 0;
  for (const auto& column : scores.colwise()) {
    if (column.isZero(0)) continue;
    logs += column.array().log().matrix();
    ++counted;
  }
  return counted == 0 ? logs : (logs / double(counted)).array().exp();
}

Eigen::VectorXd Curve::joint_standard_errors() const {
  const auto targets = static_cast<double>(scores.cols());
  if (criterion != Criterion::evidence) return standard_errors.rowwise().stableNorm() / targets;
  const Eigen::MatrixXd relative =
      (scores.array() > 0).select(standard_errors.cwiseQuotient(scores), 0);
  return joint_scores().cwiseProduct(relative.rowwise().norm()) / targets;
}

namespace engine {
namespace {

/// The weighted mean of the rows' losses, and its standard error.
void from_losses(const Rows& rows, const ErrorSums& sums, Curve& curve) {
  const auto part = [&](Index which) {
    return sums(Eigen::seqN(which, sums.rows() / 3, 3), Eigen::indexing::all).array();
  };
  const auto n = static_cast<double>(rows.positive_rows);
  curve.scores = part(0) / rows.total_weight;
  const auto mean = curve.scores.array();
  const auto scatter = part(2) - 2 * mean * part(1) + mean.square() * rows.total_squared_weight;
  curve.standard_errors = (scatter.max(0.0) * (n / (n - 1))).sqrt() / rows.total_weight;
}

/// Least squares' Σ wr² plus Σⱼ factors(j, l)·cⱼ²: penalties × targets.
MatrixXd squares_with(const Decomposition& decomposition, const MatrixXd& factors) {
  const Backend& backend = decomposition.backend();
  const MatrixView c = decomposition.projections.middle_rows(0, factors.rows());
  const Array there = backend.clone(factors);
  const Array sums = backend.matrix(factors.cols(), c.cols);
  Scratch scratch;
  Pass(backend, c.cols, backend.granularity(c.rows).slab_bytes / (8 * c.rows + 8) + 1, 1)
      .run([&](Range tile, int) {
        const MatrixView squares = scratch.get(backend, c.rows, tile.size);
        backend.transform(c.middle_cols(tile.first, tile.size), {.store = Transform::Store::square},
                          squares);
        backend.multiply(there.transposed(), squares, sums.middle_cols(tile.first, tile.size),
                         false);
      });
  return backend.download(sums).rowwise() + decomposition.residual_squares().transpose();
}

/// With s = α/(e + α) and m the rows less the intercept:
///   GCV       (RSS₀ + Σ s²c²)/W · (n/(m − rank + Σ s))²
///   evidence  (RSS₀ + Σ s c²)/W · (Π s)^(−1/m), the marginal likelihood at the best σ² to the
///             power −2/m, up to a constant.
void from_spectrum(const Decomposition& decomposition, const VectorXd& alphas, Curve& curve) {
  const Rows& rows = decomposition.system.rows;
  const Index rank = decomposition.spectrum.rank;
  const Eigen::ArrayXd e = decomposition.spectrum.values.head(rank);
  const auto n = static_cast<double>(rows.positive_rows);
  const double m = n - double(decomposition.system.objective.fit_intercept);
  const bool gcv = curve.criterion == Criterion::gcv;
  MatrixXd factors(rank, alphas.size());
  VectorXd inflation(alphas.size());
  for (Index l = 0; l < alphas.size(); ++l) {
    const Eigen::ArrayXd odds = e / std::max(alphas[l], rank > 0 ? 1e-30 * e[rank - 1] : 1);
    const Eigen::ArrayXd s = 1 / (1 + odds);
    factors.col(l) = gcv ? s.square().eval() : s;
    inflation[l] =
        gcv ? std::pow(n / (m - double(rank) + s.sum()), 2) : std::exp(odds.log1p().sum() / m);
  }
  curve.scores = inflation.asDiagonal() * squares_with(decomposition, factors) / rows.total_weight;
  curve.standard_errors = curve.scores * std::sqrt(2 / m);  // As for Gaussian noise.
}

}  // namespace

void require_two_rows(const Rows& rows) {
  if (rows.positive_rows < 2) {
    throw InvalidInput("there is only 1 sample (a row of positive weight), and judging a penalty ",
                       "takes at least 2; add rows or give the penalty");
  }
}

std::string validation_warning(const Decomposition& decomposition, const VectorXd& alphas) {
  const System& system = decomposition.system;
  const double error = decomposition.spectrum.error(system.internal_alphas(alphas).minCoeff());
  return accuracy_warning("the validation errors", error, promise(system.rows.scalar).validation);
}

Curve validate(const Decomposition& decomposition, Criterion criterion, const VectorXd& alphas) {
  if (criterion == Criterion::folds) {
    throw InvalidInput(
        "one factorisation cannot give the error on folds; choose another criterion");
  }
  const System& system = decomposition.system;
  require_two_rows(system.rows);
  Curve curve{.criterion = criterion, .alphas = alphas};
  const VectorXd internal = system.internal_alphas(alphas);
  if (criterion == Criterion::leave_one_out) {
    from_losses(system.rows, leave_one_out(decomposition, internal), curve);
  } else {
    from_spectrum(decomposition, internal, curve);
  }
  const VectorXd units = system.y.unit.cwiseAbs2();
  curve.scores *= units.asDiagonal();
  curve.standard_errors *= units.asDiagonal();
  if (!curve.scores.allFinite()) {
    throw InvalidInput("the squared errors overflow; rescale y");
  }
  return curve;
}

}  // namespace engine
}  // namespace ridgeback
