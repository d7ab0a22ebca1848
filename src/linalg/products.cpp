#include "linalg/products.hpp"

#include "linalg/cpu_backend.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::linalg {

Eigen::MatrixXd product(const MatrixView& a, const MatrixView& b, int threads) {
  Eigen::MatrixXd result(a.rows, b.cols);
  make_cpu_backend(threads, {})->multiply(a, b, result, false);
  return result;
}

void orthonormalise(Eigen::Ref<Eigen::MatrixXd> columns, const Eigen::VectorXd& row_scales,
                    int threads) {
  Eigen::MatrixXd transposed = columns.transpose() * row_scales.asDiagonal();
  const Eigen::MatrixXd products = product(transposed, transposed.transpose(), threads);
  if (!make_cpu_backend(threads, {})->cholesky(products)) return;
  transposed = columns.transpose();
  const LapackThreads scope(products.rows(), threads);
  blas::solve_lower(products, false, transposed);
  columns = transposed.transpose();
}

blas::Svd svd(const Eigen::MatrixXd& matrix, bool& graded, int threads) {
  if (matrix.rows() < matrix.cols()) {
    blas::Svd result = svd(matrix.transpose(), graded, threads);
    result.left.swap(result.right);
    return result;
  }
  blas::Svd result{.left = Eigen::MatrixXd(matrix.rows(), 0)};
  if (matrix.size() == 0) return result;
  const LapackThreads scope(matrix.rows(), matrix.cols() >= 2000 ? threads : 1);
  for (int attempt = 0; attempt < 2; ++attempt, graded = !graded) {
    if (graded ? blas::gejsv(matrix, result) : blas::gesdd(matrix, result)) return result;
  }
  throw Error("LAPACK failed to decompose a ", matrix.rows(), " × ", matrix.cols(),
              " matrix by two methods; check the BLAS and LAPACK installation");
}

}  // namespace ridgeback::linalg
