#include "validation/variance_shares.hpp"

#include <cmath>

#include "validation/search.hpp"

namespace ridgeback::engine {

VarianceShares variance_shares(const System& system, double trace, Index unpenalised,
                               const std::function<Likelihood(double alpha)>& likelihood) {
  const Rows& rows = system.rows;
  const auto free_rows =
      double(rows.positive_rows - Index{system.objective.fit_intercept} - unpenalised);
  const VectorXd unknown = VectorXd::Constant(rows.targets, NAN);
  VarianceShares shares{unknown, unknown, unknown};
  if (!(trace > 0 && free_rows > 2)) return shares;
  // The likelihood at the best σ², to the power −2/m.
  const auto scores_at = [&](double alpha) -> VectorXd {
    const auto [misfits, log_determinant] = likelihood(alpha);
    return misfits * std::exp(log_determinant / free_rows);
  };
  const auto evaluate = [&](const VectorXd& alphas) {
    MatrixXd scores(alphas.size(), rows.targets);
    system.backend().for_each(alphas.size(), system.backend().host_threads(),
                              [&](Index l, int) { scores.row(l) = scores_at(alphas[l]); });
    return Curve{.alphas = alphas, .scores = scores, .standard_errors = 0 * scores};
  };
  // At α the share is ē/(ē + α), with ē the mean eigenvalue.
  const double mean = trace / free_rows;
  const SearchSpace space{.smallest_eigenvalue = mean,
                          .largest_eigenvalue = mean,
                          .least_alpha = 0.9e-4 * mean,
                          .tolerance = 1e-4};
  const VectorXd alphas = search(evaluate, space, true).alphas;
  system.backend().for_each(rows.targets, system.backend().host_threads(), [&](Index k, int) {
    const double misfit = likelihood(alphas[k]).misfits[k];
    shares.noise[k] = misfit / free_rows * std::pow(system.y.unit[k], 2) *
                      double(rows.positive_rows) / rows.total_weight;
    if (!(misfit > 0)) return;
    const double share = shares.explained[k] = mean / (mean + alphas[k]);
    // The curvature of the log likelihood along the share, just inside its range.
    constexpr double step = 0.005;
    const auto at = [&](double offset) {
      return free_rows / 2 *
             std::log(scores_at(mean *
                                (1 / (std::clamp(share, 2 * step, 1 - 2 * step) + offset) - 1))[k]);
    };
    const double curvature = (at(-step) - 2 * at(0) + at(step)) / (step * step);
    shares.standard_errors[k] = curvature > 1 ? 1 / std::sqrt(curvature) : 1;
  });
  return shares;
}

VarianceShares variance_shares(const Decomposition& decomposition) {
  const Spectrum& spectrum = decomposition.spectrum;
  const Index first = spectrum.unpenalised, count = spectrum.rank - first;
  const Eigen::ArrayXd e = spectrum.values.segment(first, count);
  const MatrixXd squares = decomposition.backend()
                               .download(decomposition.projections.middle_rows(first, count))
                               .cwiseAbs2();
  const VectorXd& rest = decomposition.residual_squares();
  return variance_shares(decomposition.system, e.sum(), first, [&](double alpha) {
    const VectorXd lost = alpha / (e + alpha);
    return Likelihood{rest + squares.transpose().lazyProduct(lost), (e / alpha).log1p().sum()};
  });
}

}  // namespace ridgeback::engine
