#include "linalg/blas.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "linalg/backend.hpp"
#include "linalg/fortran.hpp"

namespace ridgeback::linalg::blas {
namespace {

using fortran::call;
using fortran::Integer;
using fortran::Integers;

constexpr Index largest_int = std::numeric_limits<int>::max();

template <class Body>
void with_scalar(const MatrixView& view, void* single, void* twice, Body body) {
  view.scalar == Scalar::float32 ? body(single, 0.0F) : body(twice, 0.0);
}

/// No LAPACK's blocks are wider than this.
constexpr Index widest_block = 128;

Eigen::VectorXd workspace(Index size) {
  fortran::require_countable(size);
  return Eigen::VectorXd(size);
}

/// Asks a routine for the size of its workspace, then runs it. LAPACK finds that size in its own
/// integers and does not notice if they overflow, so `most` bounds it beforehand.
template <class Run>
void with_workspace(Index most, Run run) {
  fortran::require_countable(most);
  double size = 0;
  run(&size, -1);
  Eigen::VectorXd work(std::max<Index>(1, static_cast<Index>(size)));
  run(work.data(), work.size());
}

bool is_column_major(const MatrixView& m) {
  return (m.row_stride == 1 || m.rows == 1) &&
         (m.cols == 1 || (m.col_stride >= m.rows && m.col_stride <= largest_int));
}

std::vector<Index> from_one_based(const Integers& indices) {
  std::vector<Index> result(indices.size());
  for (Index k = 0; k < std::ssize(result); ++k)
    result[k] = fortran::integer_at(indices.data(), k) - 1;
  return result;
}

}  // namespace

bool has_layout(const MatrixView& view) {
  return is_column_major(view) || is_column_major(view.transposed());
}

Layout layout(const MatrixView& view) {
  if (!has_layout(view)) throw std::logic_error("a matrix without a unit stride reached BLAS");
  const bool transposed = !is_column_major(view);
  const MatrixView m = transposed ? view.transposed() : view;
  const Index leading = std::max<Index>(1, m.cols == 1 ? m.rows : m.col_stride);
  fortran::require_countable(leading, largest_int);
  return {transposed, static_cast<int>(leading)};
}

void gemm(const MatrixView& a, const MatrixView& b, const MatrixView& c, double sign, bool add) {
  const Layout left = layout(a);
  const Layout right = layout(b);
  const Index m = c.rows, n = c.cols, k = a.cols;
  if (n == 1) {
    with_scalar(c, library().sgemv, library().dgemv, [&]<class T>(void* gemv, T) {
      call(gemv, left.transposed ? "T" : "N", left.transposed ? k : m, left.transposed ? m : k,
           T(sign), a.data, left.leading, b.data, right.transposed ? right.leading : 1, T(add),
           c.data, 1);
    });
    return;
  }
  with_scalar(c, library().sgemm, library().dgemm, [&]<class T>(void* routine, T) {
    call(routine, left.transposed ? "T" : "N", right.transposed ? "T" : "N", m, n, k, T(sign),
         a.data, left.leading, b.data, right.leading, T(add), c.data, layout(c).leading);
  });
}

void syrk(const MatrixView& a, double sign, const MatrixView& c) {
  const Layout source = layout(a);
  with_scalar(c, library().ssyrk, library().dsyrk, [&]<class T>(void* routine, T) {
    call(routine, "L", source.transposed ? "N" : "T", a.cols, a.rows, T(sign), a.data,
         source.leading, T(1), c.data, layout(c).leading);
  });
}

void solve_lower(const MatrixView& factor, bool transpose, const MatrixView& right) {
  if (right.empty()) return;
  const char* operation = transpose ? "T" : "N";
  const Index size = right.rows;
  if (layout(right).transposed) {
    with_scalar(factor, library().strsm, library().dtrsm, [&]<class T>(void* trsm, T) {
      call(trsm, "R", "L", transpose ? "N" : "T", "N", right.cols, size, T(1), factor.data,
           layout(factor).leading, right.data, layout(right).leading);
    });
    return;
  }
  if (right.cols == 1) {
    with_scalar(factor, library().strsv, library().dtrsv, [&](void* trsv, auto) {
      call(trsv, "L", operation, "N", size, factor.data, layout(factor).leading, right.data, 1);
    });
    return;
  }
  with_scalar(factor, library().strsm, library().dtrsm, [&]<class T>(void* trsm, T) {
    call(trsm, "L", "L", operation, "N", size, right.cols, T(1), factor.data,
         layout(factor).leading, right.data, layout(right).leading);
  });
}

bool potrf(const MatrixView& matrix) {
  Integer info;
  with_scalar(matrix, library().spotrf, library().dpotrf, [&](void* routine, auto) {
    call(routine, "L", matrix.rows, matrix.data, layout(matrix).leading, &info);
  });
  return info.value() == 0;
}

bool syevd(const MatrixView& matrix, Eigen::VectorXd& values) {
  const Index size = matrix.rows;
  values.resize(size);
  // Beyond the documented minimum, room for the blocked reduction and back-transformation.
  Eigen::VectorXd work = workspace(1 + 6 * size + 2 * size * size + widest_block * size + 8192);
  Integers integers(3 + 5 * size);
  Integer info;
  call(library().dsyevd, "V", "L", size, matrix.data, layout(matrix).leading, values.data(),
       work.data(), work.size(), integers.data(), std::ssize(integers), &info);
  return info.value() == 0;
}

void sytrd(const MatrixView& matrix, Eigen::VectorXd& diagonal, Eigen::VectorXd& off_diagonal,
           Eigen::VectorXd& scales) {
  for (Eigen::VectorXd* vector : {&diagonal, &off_diagonal, &scales}) vector->resize(matrix.rows);
  Integer info;
  with_workspace(widest_block * matrix.rows, [&](double* work, Index size) {
    call(library().dsytrd, "L", matrix.rows, matrix.data, layout(matrix).leading, diagonal.data(),
         off_diagonal.data(), scales.data(), work, size, &info);
  });
}

bool stedc(Eigen::VectorXd& diagonal, Eigen::VectorXd& off_diagonal, const MatrixView& vectors) {
  const Index size = diagonal.size();
  const Index work_size = 1 + 4 * size + size * size;
  const Array work = plain_backend(Device::cpu).matrix(work_size, 1);
  Integers integers(3 + 5 * size);
  Integer info;
  call(library().dstedc, "I", size, diagonal.data(), off_diagonal.data(), vectors.data,
       layout(vectors).leading, work.data, work_size, integers.data(), std::ssize(integers), &info);
  return info.value() == 0;
}

Eigen::MatrixXd geqrt(const MatrixView& matrix) {
  const Index size = std::min(matrix.rows, matrix.cols);
  Eigen::MatrixXd triangle = Eigen::MatrixXd::Zero(size, size), work(size, matrix.cols);
  Integer info;
  call(library().dgeqrt, matrix.rows, matrix.cols, size, matrix.data, matrix.col_stride,
       triangle.data(), size, work.data(), &info);
  return triangle;
}

Index pstrf(Eigen::MatrixXd& matrix, double tolerance, std::vector<Index>& pivots) {
  const Index size = matrix.rows();
  // LAPACK takes the first pivot whatever the tolerance.
  if (size == 0 || !(matrix.diagonal().maxCoeff() > tolerance)) {
    pivots.resize(size);
    std::iota(pivots.begin(), pivots.end(), 0);
    return 0;
  }
  Integers order(size);
  Eigen::VectorXd work(2 * size);
  Integer rank, info;
  call(library().dpstrf, "L", size, matrix.data(), size, order.data(), &rank, tolerance,
       work.data(), &info);
  pivots = from_one_based(order);
  return rank.value();
}

void geqp3(Eigen::MatrixXd& matrix, std::vector<Index>& pivots) {
  const Index rows = matrix.rows(), cols = matrix.cols();
  Integers order(cols);
  Eigen::VectorXd reflectors(cols);
  Integer info;
  with_workspace(2 * cols + widest_block * (cols + 1), [&](double* work, Index size) {
    call(library().dgeqp3, rows, cols, matrix.data(), rows, order.data(), reflectors.data(), work,
         size, &info);
  });
  pivots = from_one_based(order);
}

bool gesdd(Eigen::MatrixXd matrix, Svd& result) {
  const Index rows = matrix.rows(), cols = matrix.cols();
  const Index size = std::min(rows, cols);
  // The documented workspace, and room for blocks. It passes 2³¹ near order 23,000.
  const Index most = 4 * size * size + 7 * size + 3 * widest_block * size;
  if (most > fortran::largest_integer()) return false;
  result.left.resize(rows, size);
  result.values.resize(size);
  Eigen::MatrixXd right(size, cols);
  Integers integers(8 * size);
  Integer info;
  with_workspace(most, [&](double* work, Index work_size) {
    call(library().dgesdd, "S", rows, cols, matrix.data(), rows, result.values.data(),
         result.left.data(), rows, right.data(), size, work, work_size, integers.data(), &info);
  });
  result.right = right.transpose();
  return info.value() == 0;
}

bool gejsv(Eigen::MatrixXd matrix, Svd& result) {
  const Index m = matrix.rows(), n = matrix.cols();
  result.left.resize(m, n);
  result.values.resize(n);
  result.right.resize(n, n);
  // The routine answers no workspace query; this covers its documented needs and blocked QR.
  Eigen::VectorXd work = workspace(2 * m + 6 * n + 2 * n * n + widest_block * n + 8192);
  Integers integers(m + 3 * n + 3);
  Integer info;
  call(library().dgejsv, "F", "U", "V", "N", "N", "N", m, n, matrix.data(), m, result.values.data(),
       result.left.data(), m, result.right.data(), n, work.data(), work.size(), integers.data(),
       &info);
  result.values *= work[0] / work[1];
  return info.value() == 0;
}

}  // namespace ridgeback::linalg::blas
