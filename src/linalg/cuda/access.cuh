#pragma once

#include "linalg/cuda/kernels.hpp"

namespace ridgeback::linalg::cuda {

constexpr int warp = 32;
constexpr int block_threads = 256;

__device__ inline double get(const Strided& m, Size i, Size j) {
  const Size at = i * m.row_stride + j * m.col_stride;
  return m.is_float ? static_cast<const float*>(m.data)[at]
                    : static_cast<const double*>(m.data)[at];
}

__device__ inline void set(const Strided& m, Size i, Size j, double value) {
  const Size at = i * m.row_stride + j * m.col_stride;
  if (m.is_float) {
    static_cast<float*>(m.data)[at] = static_cast<float>(value);
  } else {
    static_cast<double*>(m.data)[at] = value;
  }
}

__device__ inline double entry(const double* vector, Size i, double absent) {
  return vector != nullptr ? vector[i] : absent;
}

__device__ inline Extended get(const StridedPair& m, Size i, Size j) {
  return {get(m.high, i, j), entry(m.low, i * m.high.row_stride + j * m.high.col_stride, 0)};
}

__device__ inline void set(const StridedPair& m, Size i, Size j, Extended value) {
  set(m.high, i, j, value.high);
  m.low[i * m.high.row_stride + j * m.high.col_stride] = value.low;
}

inline Size blocks_for(Size size, Size block) { return (size + block - 1) / block; }

template <class Body>
__global__ void entries_kernel(Size along, Size across, bool by_rows, Body body) {
  for (Size line = blockIdx.y * blockDim.y + threadIdx.y; line < across;
       line += Size{gridDim.y} * blockDim.y) {
#pragma unroll 4
    for (Size at = Size{blockIdx.x} * blockDim.x + threadIdx.x; at < along;
         at += Size{gridDim.x} * blockDim.x) {
      body(by_rows ? line : at, by_rows ? at : line);
    }
  }
}

struct Launch {
  dim3 grid, block;
};

/// Threads along x take `run` entries each of a line of `m`, and threads along y take the lines.
inline Launch launch_over(const Strided& m, int run) {
  const Size along = lies_by_rows(m) ? m.cols : m.rows, across = m.rows * m.cols / along;
  unsigned width = 1;
  while (width < block_threads && width * (width < warp ? 1 : run) < along) width *= 2;
  const dim3 block(width, block_threads / width);
  const Size lines = blocks_for(across, block.y);
  return {dim3(blocks_for(along, run * width), lines < 65535 ? lines : 65535), block};
}

/// Calls body(i, j) for every entry, neighbouring threads taking neighbouring entries of `m`.
template <class Body>
void for_each_entry(const Strided& m, Body body) {
  if (m.rows == 0 || m.cols == 0) return;
  const bool by_rows = lies_by_rows(m);
  const Launch launch = launch_over(m, 4);
  entries_kernel<<<launch.grid, launch.block>>>(by_rows ? m.cols : m.rows,
                                                by_rows ? m.rows : m.cols, by_rows, body);
}

}  // namespace ridgeback::linalg::cuda
