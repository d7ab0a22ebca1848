// Products of sparse rows with dense matrices.

#include "linalg/kernels/vector.hpp"

namespace ridgeback::linalg::RIDGEBACK_SET {
namespace {

/// Sums Width vectors of N numbers in registers, over one row's entries.
template <int Width, int N, class T>
inline void gather_part(const SparseRows& a, Index row, const T* b, Index stride, T* c) {
  Vector<T, N> sums[Width];
#pragma GCC unroll 12
  for (Index k = 0; k < Width; ++k) sums[k] = load<T, N>(c + k * N);
  for (Index e = a.starts[row], end = a.starts[row + 1]; e < end; ++e) {
    const T value = static_cast<T>(a.values[e]);
    const T* line = b + a.indices[e] * stride;
#pragma GCC unroll 12
    for (Index k = 0; k < Width; ++k) sums[k] += value * load<T, N>(line + k * N);
  }
#pragma GCC unroll 12
  for (Index k = 0; k < Width; ++k) store(c + k * N, sums[k]);
}

void gather_rows(const SparseRows& a, const Strided& b, const Strided& c) {
  with_data(c, [&]<class T>(T* target) {
    constexpr int n = lanes<T>;
    const auto* from = static_cast<const T*>(b.data);
    for (Index i = 0; i < c.rows; ++i) {
      T* row = target + i * c.row_stride;
      Index j = 0;
      const auto take = [&]<int Width, int N>(Count<Width>, Count<N>) {
        for (constexpr int step = Width * N; j + step <= c.cols; j += step)
          gather_part<Width, N>(a, i, from + j, b.row_stride, row + j);
      };
      take(Count<12>{}, Count<n>{});
      take(Count<4>{}, Count<n>{});
      take(Count<2>{}, Count<n>{});
      take(Count<1>{}, Count<n>{});
      take(Count<1>{}, Count<1>{});
    }
  });
}

void scatter_rows(const SparseRows& a, const Strided& b, const Strided& c) {
  for (Index i = 0; i < b.rows; ++i) {
    const double* row = static_cast<const double*>(b.data) + i * b.row_stride;
    for (Index e = a.starts[i], end = a.starts[i + 1]; e < end; ++e) {
      double* sums = static_cast<double*>(c.data) + a.indices[e] * c.row_stride;
      const double value = a.values[e];
      in_vectors<lanes<double>>(b.cols, [&](Index j, auto count) {
        constexpr int n = count.value;
        store(sums + j, load<double, n>(sums + j) + value * load<double, n>(row + j));
      });
    }
  }
}

}  // namespace

void add_sparse(Kernels& table) {
  table.gather_rows = gather_rows;
  table.scatter_rows = scatter_rows;
}

}  // namespace ridgeback::linalg::RIDGEBACK_SET
