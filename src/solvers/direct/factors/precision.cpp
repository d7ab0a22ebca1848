#include "solvers/direct/factors/precision.hpp"

#include "solvers/direct/factors/cholesky.hpp"

namespace ridgeback::engine {

VectorXd total_squares(const System& system) {
  return system.y.spread.cwiseAbs2() * system.rows.total_weight;
}

double least_share(const VectorXd& part, const VectorXd& whole) {
  return (whole.array() > 0).select(part.array() / whole.array(), 1).minCoeff();
}

double settle_gram(System& system) {
  const Scalar input = system.rows.scalar;
  if (input == float64 && system.plan.gram == float64) {
    return std::numeric_limits<double>::infinity();
  }
  const Cholesky cholesky(system, 0);
  const double condition = cholesky.condition();
  if (system.plan.gram == float32) {
    const Eigen::ArrayXd sizes = system.gram_diagonal.array() * system.metric.array().square();
    const double spread =
        condition * sizes.maxCoeff() / (sizes > 0).select(sizes, 1e300).minCoeff();
    bool suffices = system.covariate_terms.empty() &&
                    float_gram_suffices(Purpose::path, input, condition) &&
                    cholesky.proves_full_rank() &&
                    100 * spread * gram_noise(float64) < promise(input).validation;
    if (suffices && !system.wide()) {
      const MatrixXd explained =
          system.backend()
              .download(system.right)
              .cwiseProduct(system.backend().download(cholesky.solve(system.right)));
      const VectorXd total = total_squares(system);
      suffices = !residual_is_lost(
          float32, input, least_share(total - explained.colwise().sum().transpose(), total));
    }
    if (!suffices) {
      system.raise_precision();
      return settle_gram(system);
    }
  }
  return condition;
}

bool endangers_validation(const System& system, double error) {
  const Rows& rows = system.rows;
  // Estimates are typical values. Few rows average little out, and make the remedies cheap.
  const auto n = double(rows.positive_rows), d = double(rows.terms);
  const double work = n * d * (std::min(n, d) + double(rows.targets));
  const double margin = work <= 2e5 ? 300 : work <= 2e6 ? 10 : 1;
  return error * margin > promise(work <= 2e5 ? float64 : rows.scalar).validation;
}

}  // namespace ridgeback::engine
