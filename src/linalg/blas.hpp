#pragma once

// BLAS and LAPACK on views in the host's memory. Precision prefixes, integer width, workspaces and
// `info` end here. The caller sets the thread count, with BlasThreads.

#include <vector>

#include "ridgeback/array.hpp"

namespace ridgeback::linalg::blas {

/// How BLAS addresses a view: as a column-major matrix, or as the transpose of one.
struct Layout {
  bool transposed;
  int leading;
};
/// Throws std::logic_error if the view has neither layout.
Layout layout(const MatrixView& view);
bool has_layout(const MatrixView& view);

/// c = sign·a·b, or c += sign·a·b; c is column-major.
void gemm(const MatrixView& a, const MatrixView& b, const MatrixView& c, double sign, bool add);
/// c += sign·aᵀa, on and below the diagonal.
void syrk(const MatrixView& a, double sign, const MatrixView& c);
/// right ← L⁻¹·right or L⁻ᵀ·right, L being the lower triangle of `factor`.
void solve_lower(const MatrixView& factor, bool transpose, const MatrixView& right);

// These return false where LAPACK reports failure.
bool potrf(const MatrixView& matrix);
bool syevd(const MatrixView& matrix, Eigen::VectorXd& values);

/// Two stages of syevd: reduce to tridiagonal form, leaving reflectors in the lower triangle; and
/// find that form's eigensystem, with the values replacing its diagonal.
void sytrd(const MatrixView& matrix, Eigen::VectorXd& diagonal, Eigen::VectorXd& off_diagonal,
           Eigen::VectorXd& scales);
bool stedc(Eigen::VectorXd& diagonal, Eigen::VectorXd& off_diagonal, const MatrixView& vectors);

/// QR, leaving R in the upper triangle and reflectors V below it. Returns T with Q = I − V·T·Vᵀ.
Eigen::MatrixXd geqrt(const MatrixView& matrix);

/// Cholesky with pivoting, until no pivot exceeds `tolerance`. Returns the rank k; the first k
/// columns hold the factor of the matrix with rows and columns in the order `pivots`.
Index pstrf(Eigen::MatrixXd& matrix, double tolerance, std::vector<Index>& pivots);
/// QR with column pivoting; R is left in the upper triangle.
void geqp3(Eigen::MatrixXd& matrix, std::vector<Index>& pivots);

/// The thin decomposition left · diag(values) · rightᵀ, values falling.
struct Svd {
  Eigen::MatrixXd left;
  Eigen::VectorXd values;
  Eigen::MatrixXd right;
};
bool gesdd(Eigen::MatrixXd matrix, Svd& result);
/// One-sided Jacobi, for at least as many rows as columns. It keeps small singular values however
/// the rows and columns are scaled.
bool gejsv(Eigen::MatrixXd matrix, Svd& result);

}  // namespace ridgeback::linalg::blas
