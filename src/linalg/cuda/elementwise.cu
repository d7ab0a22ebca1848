#include "linalg/cuda/access.cuh"

namespace ridgeback::linalg::cuda {
namespace {

__device__ inline double transformed(const Strided& source, const Transform& how, Size i, Size j) {
  return (get(source, i, j) - entry(how.shift, j, 0) - entry(how.offset, j, 0)) *
         entry(how.column_scale, j, 1) * entry(how.row_scale, i, 1);
}

__device__ inline void put(const Strided& target, Transform::Store store, Size i, Size j,
                           double value) {
  if (store == Transform::Store::add) value += get(target, i, j);
  if (store == Transform::Store::square) value *= value;
  if (store == Transform::Store::root) value = sqrt(value);
  set(target, i, j, value);
}

/// Reads a square tile along the source's order and writes it along the other.
__global__ void transposing_kernel(Strided source, Transform how, Strided target, bool by_rows,
                                   Size tiles_down) {
  __shared__ double tile[warp][warp + 1];
  const Size top = blockIdx.x % tiles_down * warp, left = blockIdx.x / tiles_down * warp;
  for (int line = threadIdx.y; line < warp; line += blockDim.y) {
    const int i = by_rows ? line : threadIdx.x, j = by_rows ? threadIdx.x : line;
    if (top + i < source.rows && left + j < source.cols)
      tile[i][j] = transformed(source, how, top + i, left + j);
  }
  __syncthreads();
  for (int line = threadIdx.y; line < warp; line += blockDim.y) {
    const int i = by_rows ? threadIdx.x : line, j = by_rows ? line : threadIdx.x;
    if (top + i < source.rows && left + j < source.cols)
      put(target, how.store, top + i, left + j, tile[i][j]);
  }
}

}  // namespace

void transform(const Strided& source, const Transform& how, const Strided& target) {
  if (lies_by_rows(source) != lies_by_rows(target) && source.rows > 0 && source.cols > 0) {
    const Size down = blocks_for(source.rows, warp);
    transposing_kernel<<<down * blocks_for(source.cols, warp), dim3(warp, block_threads / warp)>>>(
        source, how, target, lies_by_rows(source), down);
    return;
  }
  for_each_entry(source, [=] __device__(Size i, Size j) {
    put(target, how.store, i, j, transformed(source, how, i, j));
  });
}

void gather(const Strided& source, const Size* rows, const Strided& target) {
  for_each_entry(target,
                 [=] __device__(Size i, Size j) { set(target, i, j, get(source, rows[i], j)); });
}

void shrink(const Strided& source, const double* numerators, const double* eigenvalues,
            const double* alphas, const Strided& target) {
  for_each_entry(target, [=] __device__(Size j, Size k) {
    set(target, j, k, get(source, j, k) * (numerators[j] / (eigenvalues[j] + alphas[k])));
  });
}

void inflate(const Strided& shares, const Inflation& how, int* flagged) {
  for_each_entry(shares, [=] __device__(Size i, Size l) {
    const double used = (get(shares, i, l) + how.intercept_share) * entry(how.weights, i, 1);
    const double room = how.base - used;
    if (room < how.floor) *flagged = 1;
    set(shares, i, l, room < how.floor ? -1 : (used + (1 - how.base)) / room);
  });
}

void clear_upper_triangle(const Strided& matrix) {
  for_each_entry(matrix, [=] __device__(Size i, Size j) {
    if (i < j) set(matrix, i, j, 0);
  });
}

void add_lower_triangles(const void* parts, Size count, double sign, const Strided& gram) {
  const Strided all{
      const_cast<void*>(parts), gram.is_float, gram.rows, gram.cols * count, 1, gram.rows};
  for_each_entry(gram, [=] __device__(Size i, Size j) {
    if (i < j) return;
    double sum = 0;
    for (Size part = 0; part < count; ++part) sum += get(all, i, part * gram.cols + j);
    set(gram, i, j, get(gram, i, j) + sign * sum);
  });
}

void transform_extended(const StridedPair& source, const Transform& how,
                        const StridedPair& target) {
  for_each_entry(target.high, [=] __device__(Size i, Size j) {
    set(target, i, j,
        centre_and_scale(get(source, i, j), entry(how.shift, j, 0), entry(how.offset, j, 0),
                         entry(how.column_scale, j, 1), entry(how.row_scale, i, 1)));
  });
}

}  // namespace ridgeback::linalg::cuda
