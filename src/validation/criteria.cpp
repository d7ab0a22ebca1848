#include "validation/criteria.hpp"

#include <cmath>
#include <numeric>

#include "ridgeback/error.hpp"
#include "solvers/direct/rotation.hpp"
#include "validation/leave_one_out/leave_one_out.hpp"
#include "validation/leave_one_out/rows_basis.hpp"
#include "validation/scores.hpp"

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

Averages leave_one_out_scores(const Decomposition& decomposition, const VectorXd& alphas,
                              Score score) {
  const Rows& rows = decomposition.system.rows;
  if (score == Score::squared_error || score == Score::r2)
    return Judged{rows, decomposition.system.y}.scores(score, leave_one_out(decomposition, alphas));
  std::vector<Index> every(rows.rows);
  std::iota(every.begin(), every.end(), 0);
  return leave_rows_out(decomposition, alphas, score, every);
}

/// Least squares' Σ wr² plus Σⱼ factors(j, l)·cⱼ²: penalties × targets.
MatrixXd squares_with(const Decomposition& decomposition, const MatrixXd& factors,
                      double least_alpha) {
  const Backend& backend = decomposition.backend();
  const ExactFit* exact = decomposition.exact_fit(least_alpha);
  const VectorXd& least =
      exact != nullptr ? exact->residual_squares : decomposition.rounded_residual_squares();
  const MatrixView c = (exact != nullptr ? exact->projections : decomposition.projections)
                           .middle_rows(0, factors.rows());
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
  return backend.download(sums).rowwise() + least.transpose();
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
  const Index unpenalised = decomposition.spectrum.unpenalised;  // They count like the intercept.
  const bool gcv = curve.criterion == Criterion::gcv;
  MatrixXd factors(rank, alphas.size());
  VectorXd inflation(alphas.size());
  for (Index l = 0; l < alphas.size(); ++l) {
    const double vanishing = rank > 0 ? (alphas[l] > 0 ? 1e-100 : 1e-30) * e[rank - 1] : 1;
    const Eigen::ArrayXd odds = e / std::max(alphas[l], vanishing);
    const Eigen::ArrayXd s = 1 / (1 + odds);
    factors.col(l) = gcv ? s.square().eval() : s;
    inflation[l] = gcv ? std::pow(n / (m - double(rank) + s.sum()), 2)
                       : std::exp(odds.tail(rank - unpenalised).log1p().sum() /
                                  std::max(m - double(unpenalised), 1.0));
  }
  curve.scores = inflation.asDiagonal() * squares_with(decomposition, factors, alphas.minCoeff()) /
                 rows.total_weight;
  curve.scores *= decomposition.system.y.unit.cwiseAbs2().asDiagonal();
  if (!curve.scores.allFinite()) throw InvalidInput("the squared errors overflow; rescale y");
  curve.standard_errors = curve.scores * std::sqrt(2 / m);  // As for Gaussian noise.
}

double error_after_rotation(const Decomposition& decomposition, Criterion criterion, double alpha) {
  const Rows& rows = decomposition.system.rows;
  const double own = error_of_rotated(decomposition, alpha);
  if (decomposition.spectrum.rank == rows.terms && !decomposition.system.wide()) return own;
  // What the rotation missed of the terms' span counts in the second order for the fitted rows, and
  // in the first for rows outside it.
  const double missed = error_of_span(decomposition, alpha);
  if (criterion == Criterion::folds && rows.positive_rows < 2 * rows.terms)
    return std::max(own, missed);
  if (criterion != Criterion::leave_one_out || !decomposition.system.wide())
    return std::max(own, missed * missed);
  return std::max(
      {own, missed * missed, error_from_basis(*sharpened(decomposition, alpha), alpha)});
}

}  // namespace

void require_two_rows(const Rows& rows) {
  if (rows.positive_rows < 2) {
    throw InvalidInput("there is only 1 sample (a row of positive weight), and judging a penalty ",
                       "takes at least 2; add rows or give the penalty");
  }
}

std::string validation_warning(const Decomposition& decomposition, Criterion criterion,
                               const VectorXd& alphas) {
  const System& system = decomposition.system;
  const double alpha = system.internal_alphas(alphas).minCoeff();
  double error = decomposition.spectrum.error(alpha);
  if (needs_rotation(decomposition, alpha)) {
    error = error_after_rotation(decomposition, criterion, alpha);
  } else if (system.wide() && criterion == Criterion::leave_one_out &&
             !rows_to_refit(decomposition, alpha).empty()) {
    error = std::max(error, error_from_basis(decomposition, alpha));  // Not all may be refitted.
  }
  return accuracy_warning("the validation errors", std::min(error, 1.0),
                          promise(system.rows.scalar).validation);
}

Averages leave_rows_out(const Decomposition& decomposition, const VectorXd& alphas, Score score,
                        const std::vector<Index>& chosen) {
  const Rows& whole = decomposition.system.rows;
  const Rows rows =
      std::ssize(chosen) == whole.rows ? whole : Rows(whole.backend, whole.source->subset(chosen));
  const Judged judged{rows, decomposition.system.y};
  // The scores are found from the rows' errors, a few penalties at a time.
  Averages all{MatrixXd(alphas.size(), rows.targets), MatrixXd(alphas.size(), rows.targets)};
  const Index batch = 1 + (Index{1} << 24) / (rows.rows * rows.targets);
  for (Index first = 0; first < alphas.size(); first += batch) {
    const Index count = std::min(batch, alphas.size() - first);
    const Averages some = judged.scores_of_errors(
        score,
        leave_one_out_rows(decomposition, alphas.segment(first, count), false, chosen).errors);
    all.means.middleRows(first, count) = some.means;
    all.standard_errors.middleRows(first, count) = some.standard_errors;
  }
  return all;
}

Curve validate(const Decomposition& decomposition, Criterion criterion, const VectorXd& alphas,
               Score score) {
  if (criterion == Criterion::folds) {
    throw InvalidInput("the criterion is folds, but none were given; set the tuning's folds");
  }
  const System& system = decomposition.system;
  require_two_rows(system.rows);
  Curve curve{.criterion = criterion, .alphas = alphas};
  const VectorXd internal = system.internal_alphas(alphas);
  if (criterion == Criterion::leave_one_out) {
    Averages scores = leave_one_out_scores(decomposition, internal, score);
    curve.scores = std::move(scores.means);
    curve.standard_errors = std::move(scores.standard_errors);
    return curve;
  }
  if (score != Score::squared_error) {
    throw InvalidInput(
        "GCV and the evidence have no held-out predictions to score; use leave-one-out or folds, "
        "or leave the score out");
  }
  const std::optional<Decomposition> sharp = sharpened(decomposition, internal.minCoeff());
  from_spectrum(sharp ? *sharp : decomposition, internal, curve);
  return curve;
}

Curve rough_gcv(const Decomposition& decomposition, const VectorXd& alphas) {
  require_two_rows(decomposition.system.rows);
  Curve curve{.criterion = Criterion::gcv, .alphas = alphas};
  from_spectrum(decomposition, decomposition.system.internal_alphas(alphas), curve);
  return curve;
}

}  // namespace engine
}  // namespace ridgeback
