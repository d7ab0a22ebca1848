#include "linalg/cuda/access.cuh"

namespace ridgeback::linalg::cuda {
namespace {

__device__ inline double transformed(const Strided& source, const Transform& how, Size i, Size j) {
  return (get(source, i, j) - entry(how.shift, j, 0) - entry(how.offset, j, 0)) *
         entry(how.column_scale, j, 1) * entry(how.row_scale, i, 1);
}

template <class Target>
__device__ inline void store(Target& place, Transform::Store how, double value) {
  if (how == Transform::Store::add) value += place;
  if (how == Transform::Store::square) value *= value;
  if (how == Transform::Store::root) value = sqrt(value);
  place = static_cast<Target>(value);
}

__device__ inline void put(const Strided& target, Transform::Store how, Size i, Size j,
                           double value) {
  const Size at = i * target.row_stride + j * target.col_stride;
  target.is_float ? store(static_cast<float*>(target.data)[at], how, value)
                  : store(static_cast<double*>(target.data)[at], how, value);
}

constexpr int run = 8;  // Entries that a thread loads before it stores any, to keep memory busy.

/// For a source and a target that lie the same way.
template <class Source, class Target>
__global__ void lines_kernel(Strided source, Transform how, Strided target, bool by_rows) {
  const Size length = by_rows ? source.cols : source.rows,
             lines = by_rows ? source.rows : source.cols;
  const Size from_step = by_rows ? source.col_stride : source.row_stride;
  const Size to_step = by_rows ? target.col_stride : target.row_stride;
  const Size first = Size{blockIdx.x} * blockDim.x * run + threadIdx.x;
  for (Size line = blockIdx.y * blockDim.y + threadIdx.y; line < lines;
       line += Size{gridDim.y} * blockDim.y) {
    const Source* from = static_cast<const Source*>(source.data) +
                         line * (by_rows ? source.row_stride : source.col_stride);
    Target* to = static_cast<Target*>(target.data) +
                 line * (by_rows ? target.row_stride : target.col_stride);
    double values[run];
#pragma unroll
    for (int k = 0; k < run; ++k) {
      const Size at = first + k * blockDim.x;
      values[k] = at < length ? from[at * from_step] : 0;
    }
    const auto apply = [&](const double* vector, bool along, auto operation) {
      if (vector == nullptr) return;
#pragma unroll
      for (int k = 0; k < run; ++k) {
        const Size at = first + k * blockDim.x;
        if (at < length) values[k] = operation(values[k], vector[along ? at : line]);
      }
    };
    const auto minus = [](double a, double b) { return a - b; };
    const auto times = [](double a, double b) { return a * b; };
    apply(how.shift, by_rows, minus);
    apply(how.offset, by_rows, minus);
    apply(how.column_scale, by_rows, times);
    apply(how.row_scale, !by_rows, times);
#pragma unroll
    for (int k = 0; k < run; ++k) {
      const Size at = first + k * blockDim.x;
      if (at < length) store(to[at * to_step], how.store, values[k]);
    }
  }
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
  if (source.rows == 0 || source.cols == 0) return;
  if (lies_by_rows(source) != lies_by_rows(target)) {
    const Size down = blocks_for(source.rows, warp);
    transposing_kernel<<<down * blocks_for(source.cols, warp), dim3(warp, block_threads / warp)>>>(
        source, how, target, lies_by_rows(source), down);
    return;
  }
  const Launch launch = launch_over(source, run);
  const auto kernel =
      source.is_float
          ? (target.is_float ? lines_kernel<float, float> : lines_kernel<float, double>)
          : (target.is_float ? lines_kernel<double, float> : lines_kernel<double, double>);
  kernel<<<launch.grid, launch.block>>>(source, how, target, lies_by_rows(source));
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
    const double slack = how.base - used;
    if (slack < how.floor) *flagged = 1;
    set(shares, i, l, slack < how.floor ? -1 : (used + (1 - how.base)) / slack);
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
