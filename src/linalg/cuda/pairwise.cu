#include "linalg/cuda/access.cuh"

namespace ridgeback::linalg::cuda {
namespace {

constexpr int side = 16;  // A block has side² threads,
constexpr int reach = 4;  // each with reach² distances,
constexpr int tile = side * reach;
constexpr int depth = 16;  // and holds this many columns at a time.

/// Entries beyond the matrix are 0 on both sides, and add nothing.
__device__ void load_tile(const Strided& m, Size top, Size left, double (&to)[depth][tile]) {
  for (int at = threadIdx.y * side + threadIdx.x; at < depth * tile; at += side * side) {
    const int i = at % tile, k = at / tile;
    to[k][i] = top + i < m.rows && left + k < m.cols ? get(m, top + i, left + k) : 0;
  }
}

template <Distance Kind>
__global__ void distances_kernel(Strided a, Strided b, Strided target, Size tiles_down) {
  __shared__ double of_a[depth][tile], of_b[depth][tile];
  const Size top = blockIdx.x % tiles_down * tile, left = blockIdx.x / tiles_down * tile;
  double sums[reach][reach] = {};
  for (Size first = 0; first < a.cols; first += depth) {
    load_tile(a, top, first, of_a);
    load_tile(b, left, first, of_b);
    __syncthreads();
    for (int k = 0; k < depth; ++k) {
      for (int i = 0; i < reach; ++i) {
        for (int j = 0; j < reach; ++j) {
          const double gap = of_a[k][i * side + threadIdx.x] - of_b[k][j * side + threadIdx.y];
          sums[i][j] += Kind == Distance::squared ? gap * gap : fabs(gap);
        }
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < reach; ++i) {
    for (int j = 0; j < reach; ++j) {
      const Size row = top + i * side + threadIdx.x, col = left + j * side + threadIdx.y;
      if (row < target.rows && col < target.cols) set(target, row, col, sums[i][j]);
    }
  }
}

__device__ double applied(const Pointwise& how, double v) {
  if (how.function == Pointwise::Function::cosine) return how.scale * cospi(2 * v);
  if (how.function == Pointwise::Function::exponential) {
    return v * how.scale < Pointwise::least_exponent ? 0 : exp(v * how.scale);
  }
  const double base = v * how.scale + how.offset;
  double result = base;
  for (int power = 1; power < how.degree; ++power) result *= base;
  return result;
}

}  // namespace

void distances(const Strided& a, const Strided& b, Distance kind, const Strided& target) {
  if (target.rows == 0 || target.cols == 0) return;
  const Size down = blocks_for(target.rows, tile);
  const auto kernel = kind == Distance::squared ? distances_kernel<Distance::squared>
                                                : distances_kernel<Distance::absolute>;
  kernel<<<down * blocks_for(target.cols, tile), dim3(side, side)>>>(a, b, target, down);
}

void apply(const Strided& values, const Pointwise& how) {
  for_each_entry(values, [=] __device__(Size i, Size j) {
    set(values, i, j, applied(how, get(values, i, j)));
  });
}

}  // namespace ridgeback::linalg::cuda
