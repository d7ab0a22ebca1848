#include "inference/smooth_tests.hpp"

#include <cmath>

#include "inference/distributions.hpp"
#include "inference/penalised.hpp"
#include "linalg/products.hpp"
#include "validation/leave_one_out/rows_basis.hpp"

namespace ridgeback::stats {
namespace {

using Eigen::ArrayXd;
using Eigen::indexing::all;
using linalg::product;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
/// A direction counts as lying among others once this little of its length is left.
constexpr double dependent = 1e-9;
/// The weights fall below a half after this many directions of a smooth term.
constexpr Index favoured_directions = 3;

/// A statistic is ‖Tᵀc‖², where c holds the target's projections on the fit's directions. Each
/// column of T is a direction times the root of its weight.
struct Statistic {
  MatrixXd map;
  VectorXd weights;
};

class SmoothTests {
 public:
  SmoothTests(const Regression& regression, Index target, double variance, const MatrixXd& scatter)
      : regression_(regression),
        threads_(regression.system.backend().workers()),
        alpha_(regression.alphas[target]),
        flat_(regression.decomposition.spectrum.unpenalised),
        projections_(regression.projections.col(target)) {
    const Index rank = regression.fit.rank;
    const ArrayXd e = regression.decomposition.spectrum.values.head(rank);
    terms_ = e.tail(rank - flat_).sqrt().matrix().asDiagonal() *
             penalised_directions(regression.decomposition).transpose();
    if (scatter.size() == 0) return;
    const VectorXd stretch = ((e + alpha_) / e).sqrt();
    excess_ = stretch.asDiagonal() * scatter.bottomRightCorner(rank, rank) * stretch.asDiagonal() /
              variance;
    excess_.diagonal().array() -= 1;
  }

  /// The statistic of these terms, which belong to `count` smooth ones.
  [[nodiscard]] Statistic of(const std::vector<Index>& terms, Index count) const {
    const System& system = regression_.system;
    Statistic result{MatrixXd(projections_.size(), 0)};
    if (terms_.rows() == 0 || terms.empty()) return result;
    // The terms' own units are those of their prior before any penalty was chosen.
    MatrixXd own(terms_.rows(), terms.size());
    double size = 0;  // The norm of these columns before any other is taken out of them.
    for (Index k = 0; k < own.cols(); ++k) {
      const Index j = terms[k];
      const double metric = system.term_metric[j], unit = metric > 0 ? system.x.unit[j] : 0;
      own.col(k) = terms_.col(j) * (metric > 0 ? unit / metric : 0);
      size = std::hypot(size, unit * system.x.spread[j] * std::sqrt(system.rows.total_weight));
    }

    MatrixXd others = terms_;
    others(all, terms).setZero();
    if (alpha_ == 0) {
      const ArrayXd norms = others.colwise().norm();
      others *= (norms > 0).select(norms.inverse(), 0).matrix().asDiagonal();
    }
    // Along a singular vector of the others, c has the variance σ²(1 + s²/α).
    const linalg::blas::Svd rest = svd(others);
    const ArrayXd s = rest.values;
    const VectorXd removed = alpha_ > 0 ? ArrayXd(1 - (alpha_ / (s.square() + alpha_)).sqrt())
                                        : ArrayXd((s > dependent).cast<double>());
    const auto whiten = [&](const MatrixXd& columns) -> MatrixXd {
      const MatrixXd along =
          removed.asDiagonal() * product(rest.left.transpose(), columns, threads_);
      return columns - product(rest.left, along, threads_);
    };
    const linalg::blas::Svd left = svd(whiten(own));
    const Index rank = (left.values.array() > dependent * size).count();
    if (rank == 0) return result;
    const ArrayXd squares = left.values.head(rank).array().square();
    const double knee = alpha_ > 0 ? squares[std::min(favoured_directions * count, rank) - 1] : 0;
    result.weights = squares / (squares + knee);
    result.map.setZero(projections_.size(), rank);
    result.map.bottomRows(terms_.rows()) =
        whiten(left.left.leftCols(rank)) * result.weights.cwiseSqrt().asDiagonal();
    return result;
  }

  /// The same with the unpenalised directions added, at full weight.
  [[nodiscard]] Statistic with_flat_terms(const Statistic& smooth) const {
    const Index size = flat_ + smooth.weights.size();
    Statistic result{MatrixXd::Identity(projections_.size(), size), VectorXd::Ones(size)};
    result.map.rightCols(smooth.weights.size()) = smooth.map;
    result.weights.tail(smooth.weights.size()) = smooth.weights;
    return result;
  }

  [[nodiscard]] double sum_of(const Statistic& statistic) const {
    return statistic.map.transpose().lazyProduct(projections_).squaredNorm();
  }

  /// The numerator's degrees of freedom, and F. A weighted sum of χ² is referred to the shifted
  /// and scaled χ² that has the same first three moments, as Pearson proposed.
  [[nodiscard]] std::pair<double, double> f_of(const Statistic& statistic, double variance) const {
    if (statistic.weights.size() == 0) return {missing, missing};
    const MatrixXd& map = statistic.map;
    MatrixXd covariance = statistic.weights.asDiagonal();
    if (excess_.size() > 0)
      covariance += product(map.transpose(), product(excess_, map, threads_), threads_);
    const double second = covariance.squaredNorm();
    const double third = product(covariance, covariance, threads_).cwiseProduct(covariance).sum();
    const double df = second * std::pow(second / third, 2);
    if (!(df > 0 && std::isfinite(df))) return {missing, missing};
    const double sum = sum_of(statistic) / variance;
    return {df, std::max(1 + (sum - covariance.trace()) / std::sqrt(second * df), 0.0)};
  }

 private:
  [[nodiscard]] linalg::blas::Svd svd(const MatrixXd& matrix) const {
    bool graded = false;
    return linalg::svd(matrix, graded, threads_);
  }

  const Regression& regression_;
  int threads_;
  double alpha_;
  Index flat_;  // How many leading directions have no penalty.
  VectorXd projections_;
  MatrixXd terms_;   // The penalised terms' coordinates along the other directions.
  MatrixXd excess_;  // The robust covariance of c over σ², less the identity; or empty.
};

}  // namespace

std::vector<SmoothTest> untested_smooths(const Regression& regression,
                                         const std::vector<SmoothTerm>& smooths, Index target) {
  if (smooths.empty()) return {};
  const Spectrum& spectrum = regression.decomposition.spectrum;
  const MatrixXd directions = penalised_directions(regression.decomposition);
  const ArrayXd e = spectrum.values.segment(spectrum.unpenalised, directions.cols());
  const VectorXd kept = e / (e + regression.alphas[target]);
  const VectorXd of_terms = directions.cwiseAbs2().lazyProduct(kept);
  std::vector<SmoothTest> tests;
  tests.reserve(smooths.size());
  for (const SmoothTerm& smooth : smooths)
    tests.push_back({smooth.name, of_terms(smooth.terms).sum(), missing, missing, missing});
  return tests;
}

void test_smooths(const Regression& regression, const std::vector<SmoothTerm>& smooths,
                  Index target, double variance, const MatrixXd& scatter, Inference& result) {
  const SmoothTests tests(regression, target, variance, scatter);
  std::vector<Index> every_term;
  for (std::size_t k = 0; k < smooths.size(); ++k) {
    const std::vector<Index>& terms = smooths[k].terms;
    SmoothTest& test = result.smooths[k];
    std::tie(test.df, test.f_value) = tests.f_of(tests.of(terms, 1), variance);
    test.p_value = upper_tail_of_f(test.f_value, test.df, result.df_tests);
    every_term.insert(every_term.end(), terms.begin(), terms.end());
  }
  if (regression.alphas[target] == 0) return;
  const Statistic whole = tests.with_flat_terms(tests.of(every_term, std::ssize(smooths)));
  // If all slopes are 0, all that the statistic leaves of the target is noise. That estimate is
  // sounder than the residuals of a fit whose penalties were chosen, which may have few rows left.
  const double left = regression.noise(target).total_squares - tests.sum_of(whole);
  const double spare = regression.observations - double(result.has_intercept) - whole.weights.sum();
  std::tie(result.df_model, result.f_value) =
      tests.f_of(whole, scatter.size() == 0 ? std::max(left / spare, variance) : variance);
}

}  // namespace ridgeback::stats
