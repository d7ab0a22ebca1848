#pragma once

// Products and decompositions of matrices in the host's memory, at BLAS speed.

#include "linalg/blas.hpp"

namespace ridgeback::linalg {

/// a·b, for double views with a stride of 1 each. Inside a parallel_for it keeps to its thread.
Eigen::MatrixXd product(const MatrixView& a, const MatrixView& b, int threads = 1);

/// The thin singular value decomposition of a matrix of any shape. `graded` asks for Jacobi's
/// method, which keeps small values beside wildly scaled rows or columns. If one method fails the
/// other runs, and `graded` says which did. Throws Error if both fail.
blas::Svd svd(const Eigen::MatrixXd& matrix, bool& graded, int threads = 1);

/// A round of Cholesky QR: makes each column of diag(`row_scales`)·columns orthonormal to those
/// before it. It changes nothing if they are dependent.
void orthonormalise(Eigen::Ref<Eigen::MatrixXd> columns, const Eigen::VectorXd& row_scales,
                    int threads);

}  // namespace ridgeback::linalg
