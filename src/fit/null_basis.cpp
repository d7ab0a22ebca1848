#include "fit/null_basis.hpp"

#include "linalg/products.hpp"

namespace ridgeback::engine {

MatrixXd null_basis(const System& system, const MatrixXd& dependencies) {
  using Eigen::indexing::all;
  const int threads = system.backend().host_threads();
  std::vector<Index> involved;
  for (Index j = 0; j < dependencies.rows(); ++j) {
    if (!dependencies.row(j).isZero(0)) involved.push_back(j);
  }
  const MatrixXd directions =
      system.metric(involved).cwiseInverse().asDiagonal() * dependencies(involved, all);
  bool graded = false;
  MatrixXd null = MatrixXd::Zero(dependencies.rows(), dependencies.cols());
  const VectorXd evening = directions.colwise().norm().cwiseInverse();
  const auto svd = linalg::svd(directions * evening.asDiagonal(), graded, threads);
  null(involved, all) = svd.left;
  if (const auto& terms = system.covariate_terms; !terms.empty()) {
    // The covariates' entries are far under the SVD's rounding, but count once out of the metric.
    const MatrixXd small = system.metric(terms).cwiseInverse().asDiagonal() *
                           dependencies(terms, all) * evening.asDiagonal();
    null(terms, all) =
        linalg::product(small, svd.right, threads) * svd.values.cwiseInverse().asDiagonal();
  }
  return null;
}

}  // namespace ridgeback::engine
