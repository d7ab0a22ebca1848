#include "linalg/blas.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "linalg/backend.hpp"
#include "linalg/lapack.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::linalg::blas {
namespace {

constexpr Index largest_int = std::numeric_limits<int>::max();

int narrow(Index size) {
  if (size > largest_int) {
    throw InvalidInput("the problem needs a matrix or workspace of size ", size,
                       ", past LAPACK's limit of ", largest_int, "; use fewer rows or columns");
  }
  return static_cast<int>(size);
}

// Fortran takes everything by address. Pointers and strings pass as they are.
template <class T>
const void* address(const T& argument) {
  if constexpr (std::is_pointer_v<T> || std::is_array_v<T>) {
    return argument;
  } else {
    return &argument;
  }
}

template <class>
using Address = const void*;

/// The trailing ones are the lengths that Fortran expects for its character arguments.
template <class... Arguments>
void call(void* routine, const Arguments&... arguments) {
  using Length = std::size_t;
  using Routine = void (*)(Address<Arguments>..., Length, Length, Length, Length, Length, Length);
  reinterpret_cast<Routine>(routine)(address(arguments)..., 1, 1, 1, 1, 1, 1);
}

template <class Body>
void with_scalar(const MatrixView& view, void* single, void* twice, Body body) {
  view.scalar == Scalar::float32 ? body(single, 0.0F) : body(twice, 0.0);
}

/// Asks a routine for the size of its workspace, then runs it.
template <class Run>
void with_workspace(Run run) {
  double size = 0;
  run(&size, -1);
  Eigen::VectorXd work(narrow(std::max<Index>(1, static_cast<Index>(size))));
  run(work.data(), static_cast<int>(work.size()));
}

bool is_column_major(const MatrixView& m) {
  return (m.row_stride == 1 || m.rows == 1) &&
         (m.cols == 1 || (m.col_stride >= m.rows && m.col_stride <= largest_int));
}

std::vector<Index> from_one_based(const std::vector<int>& indices) {
  std::vector<Index> result(indices.size());
  std::ranges::transform(indices, result.begin(), [](int index) { return index - 1; });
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
  return {transposed, narrow(std::max<Index>(1, m.cols == 1 ? m.rows : m.col_stride))};
}

void gemm(const MatrixView& a, const MatrixView& b, const MatrixView& c, double sign, bool add) {
  const Layout left = layout(a);
  const Layout right = layout(b);
  const int m = narrow(c.rows), n = narrow(c.cols), k = narrow(a.cols);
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
    call(routine, "L", source.transposed ? "N" : "T", narrow(a.cols), narrow(a.rows), T(sign),
         a.data, source.leading, T(1), c.data, layout(c).leading);
  });
}

void solve_lower(const MatrixView& factor, bool transpose, const MatrixView& right) {
  if (right.empty()) return;
  const char* operation = transpose ? "T" : "N";
  const int size = narrow(right.rows);
  if (layout(right).transposed) {
    with_scalar(factor, library().strsm, library().dtrsm, [&]<class T>(void* trsm, T) {
      call(trsm, "R", "L", transpose ? "N" : "T", "N", narrow(right.cols), size, T(1), factor.data,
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
    call(trsm, "L", "L", operation, "N", size, narrow(right.cols), T(1), factor.data,
         layout(factor).leading, right.data, layout(right).leading);
  });
}

bool potrf(const MatrixView& matrix) {
  int info = 0;
  with_scalar(matrix, library().spotrf, library().dpotrf, [&](void* routine, auto) {
    call(routine, "L", narrow(matrix.rows), matrix.data, layout(matrix).leading, &info);
  });
  return info == 0;
}

bool syevd(const MatrixView& matrix, Eigen::VectorXd& values) {
  const Index size = matrix.rows;
  values.resize(size);
  // Beyond the documented minimum, room for the blocked reduction and back-transformation.
  Eigen::VectorXd work(narrow(1 + 6 * size + 2 * size * size + 128 * size + 8192));
  std::vector<int> integers(3 + 5 * size);
  int info = 0;
  call(library().dsyevd, "V", "L", narrow(size), matrix.data, layout(matrix).leading, values.data(),
       work.data(), narrow(work.size()), integers.data(), narrow(std::ssize(integers)), &info);
  return info == 0;
}

void sytrd(const MatrixView& matrix, Eigen::VectorXd& diagonal, Eigen::VectorXd& off_diagonal,
           Eigen::VectorXd& scales) {
  for (Eigen::VectorXd* vector : {&diagonal, &off_diagonal, &scales}) vector->resize(matrix.rows);
  int info = 0;
  with_workspace([&](double* work, int size) {
    call(library().dsytrd, "L", narrow(matrix.rows), matrix.data, layout(matrix).leading,
         diagonal.data(), off_diagonal.data(), scales.data(), work, size, &info);
  });
}

bool stedc(Eigen::VectorXd& diagonal, Eigen::VectorXd& off_diagonal, const MatrixView& vectors) {
  const Index size = diagonal.size();
  const int work_size = narrow(1 + 4 * size + size * size);
  const Array work = plain_backend(Device::cpu).matrix(work_size, 1);
  std::vector<int> integers(3 + 5 * size);
  int info = 0;
  call(library().dstedc, "I", narrow(size), diagonal.data(), off_diagonal.data(), vectors.data,
       layout(vectors).leading, work.data, work_size, integers.data(), narrow(std::ssize(integers)),
       &info);
  return info == 0;
}

Eigen::MatrixXd geqrt(const MatrixView& matrix) {
  const int size = narrow(std::min(matrix.rows, matrix.cols));
  Eigen::MatrixXd triangle = Eigen::MatrixXd::Zero(size, size), work(size, matrix.cols);
  int info = 0;
  call(library().dgeqrt, narrow(matrix.rows), narrow(matrix.cols), size, matrix.data,
       narrow(matrix.col_stride), triangle.data(), size, work.data(), &info);
  return triangle;
}

Index pstrf(Eigen::MatrixXd& matrix, double tolerance, std::vector<Index>& pivots) {
  const int size = narrow(matrix.rows());
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 1);
  int rank = 0;
  // LAPACK takes the first pivot whatever the tolerance.
  if (size > 0 && matrix.diagonal().maxCoeff() > tolerance) {
    Eigen::VectorXd work(2 * size);
    int info = 0;
    call(library().dpstrf, "L", size, matrix.data(), size, order.data(), &rank, tolerance,
         work.data(), &info);
  }
  pivots = from_one_based(order);
  return rank;
}

void geqp3(Eigen::MatrixXd& matrix, std::vector<Index>& pivots) {
  const int rows = narrow(matrix.rows()), cols = narrow(matrix.cols());
  std::vector<int> order(cols);
  Eigen::VectorXd reflectors(cols);
  int info = 0;
  with_workspace([&](double* work, int size) {
    call(library().dgeqp3, rows, cols, matrix.data(), rows, order.data(), reflectors.data(), work,
         size, &info);
  });
  pivots = from_one_based(order);
}

bool gesdd(Eigen::MatrixXd matrix, Svd& result) {
  const int rows = narrow(matrix.rows()), cols = narrow(matrix.cols());
  const int size = std::min(rows, cols);
  result.left.resize(rows, size);
  result.values.resize(size);
  Eigen::MatrixXd right(size, cols);
  std::vector<int> integers(8 * static_cast<std::size_t>(size));
  int info = 0;
  with_workspace([&](double* work, int work_size) {
    call(library().dgesdd, "S", rows, cols, matrix.data(), rows, result.values.data(),
         result.left.data(), rows, right.data(), size, work, work_size, integers.data(), &info);
  });
  result.right = right.transpose();
  return info == 0;
}

bool gejsv(Eigen::MatrixXd matrix, Svd& result) {
  const Index m = matrix.rows(), n = matrix.cols();
  const int rows = narrow(m), cols = narrow(n);
  result.left.resize(m, n);
  result.values.resize(n);
  result.right.resize(n, n);
  // The routine answers no workspace query; this covers its documented needs and blocked QR.
  Eigen::VectorXd work(narrow(2 * m + 6 * n + 2 * n * n + 128 * n + 8192));
  std::vector<int> integers(m + 3 * n + 3);
  int info = 0;
  call(library().dgejsv, "F", "U", "V", "N", "N", "N", rows, cols, matrix.data(), rows,
       result.values.data(), result.left.data(), rows, result.right.data(), cols, work.data(),
       narrow(work.size()), integers.data(), &info);
  result.values *= work[0] / work[1];
  return info == 0;
}

}  // namespace ridgeback::linalg::blas
