#include "fit/null_basis.hpp"

#include "linalg/products.hpp"

namespace ridgeback::engine {

MatrixXd null_basis(const System& system, const MatrixXd& dependencies) {
  std::vector<Index> involved;
  for (Index j = 0; j < dependencies.rows(); ++j) {
    if (!dependencies.row(j).isZero(0)) involved.push_back(j);
  }
  const MatrixXd directions = system.metric(involved).cwiseInverse().asDiagonal() *
                              dependencies(involved, Eigen::indexing::all);
  bool graded = false;
  MatrixXd null = MatrixXd::Zero(dependencies.rows(), dependencies.cols());
  null(involved, Eigen::indexing::all) =
      linalg::svd(directions.colwise().normalized(), graded, system.backend().host_threads()).left;
  return null;
}

}  // namespace ridgeback::engine
