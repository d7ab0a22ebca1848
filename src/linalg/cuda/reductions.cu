// Each column is reduced in chunks, and a second kernel adds these in order: atomic additions
// would give other bits on each run.

#include "linalg/cuda/access.cuh"

namespace ridgeback::linalg::cuda {
namespace {

constexpr unsigned all_lanes = 0xffffffff;
constexpr int block_warps = block_threads / warp;

/// Three sums, of which the last may instead be a maximum.
template <bool LastIsLargest>
struct Triple {
  double first = 0, second = 0, third = 0;

  __device__ void add(double a, double b, double c) {
    first += a;
    second += b;
    third = LastIsLargest ? fmax(third, c) : third + c;
  }
  __device__ void add_across_warp() {
    for (int step = warp / 2; step > 0; step /= 2) {
      add(__shfl_down_sync(all_lanes, first, step), __shfl_down_sync(all_lanes, second, step),
          __shfl_down_sync(all_lanes, third, step));
    }
  }
  __device__ void write(double* place) const {
    place[0] = first;
    place[1] = second;
    place[2] = third;
  }
};

/// `visit(triple, j, first, end, step)` adds rows first, first + step, … of column j. A warp goes
/// down one column or, if the rows are contiguous, each of its lanes down another.
template <bool LastIsLargest, class Visit>
__global__ void chunks_kernel(Size rows, Size cols, bool by_rows, double* partials, Visit visit) {
  const Size j = by_rows ? Size{blockIdx.x} * block_threads + threadIdx.x
                         : Size{blockIdx.x} * block_warps + threadIdx.x / warp;
  if (j >= cols) return;
  const int lane = by_rows ? 0 : threadIdx.x % warp;
  const Size length = ((rows + gridDim.y - 1) / gridDim.y + warp - 1) / warp * warp;
  const Size first = blockIdx.y * length;
  Triple<LastIsLargest> triple;
  visit(triple, j, first + lane, first + length < rows ? first + length : rows, by_rows ? 1 : warp);
  if (!by_rows) triple.add_across_warp();
  if (lane == 0) triple.write(partials + 3 * (j * gridDim.y + blockIdx.y));
}

template <bool LastIsLargest, class Finish>
__global__ void finish_kernel(Size cols, Size chunks, const double* partials, Finish finish) {
  const Size j = Size{blockIdx.x} * block_warps + threadIdx.x / warp;
  if (j >= cols) return;
  Triple<LastIsLargest> triple;
  for (Size chunk = threadIdx.x % warp; chunk < chunks; chunk += warp) {
    const double* part = partials + 3 * (j * chunks + chunk);
    triple.add(part[0], part[1], part[2]);
  }
  triple.add_across_warp();
  if (threadIdx.x % warp == 0) finish(j, triple);
}

template <bool LastIsLargest, class Visit, class Finish>
void reduce(const Strided& m, double* partials, Visit visit, Finish finish) {
  if (m.rows == 0 || m.cols == 0) return;
  const Size chunks = chunks_for(m.rows, m.cols);
  const bool by_rows = lies_by_rows(m) && m.rows > 1 && m.cols >= warp;
  const dim3 grid(blocks_for(m.cols, by_rows ? block_threads : block_warps), chunks);
  chunks_kernel<LastIsLargest><<<grid, block_threads>>>(m.rows, m.cols, by_rows, partials, visit);
  finish_kernel<LastIsLargest>
      <<<blocks_for(m.cols, block_warps), block_threads>>>(m.cols, chunks, partials, finish);
}

__global__ void inner_extended_kernel(StridedPair a, StridedPair b, StridedPair c) {
  const Size cell = Size{blockIdx.x} * block_warps + threadIdx.x / warp;
  if (cell >= c.high.rows * c.high.cols) return;
  const Size i = cell % c.high.rows, j = cell / c.high.rows;
  Extended sum;
  for (Size k = threadIdx.x % warp; k < a.high.cols; k += warp)
    sum = sum + get(a, i, k) * get(b, k, j);
  for (int step = warp / 2; step > 0; step /= 2) {
    sum = sum + Extended{__shfl_down_sync(all_lanes, sum.high, step),
                         __shfl_down_sync(all_lanes, sum.low, step)};
  }
  if (threadIdx.x % warp == 0) set(c, i, j, normalised(sum + get(c, i, j)));
}

}  // namespace

Size chunks_for(Size rows, Size cols) {
  constexpr Size enough_threads = 1 << 18, shortest = 512;
  const Size wanted = blocks_for(enough_threads, cols > 0 ? cols : 1),
             most = blocks_for(rows, shortest);
  const Size chunks = wanted < most ? wanted : most;
  return chunks < 1 ? 1 : chunks > 4096 ? 4096 : chunks;
}

void moments(const Strided& source, const Moments& how, double* partials) {
  const auto visit = [=] __device__(Triple<true> & triple, Size j, Size first, Size end, int step) {
    const double shift = entry(how.shift, j, 0), scale = entry(how.scale, j, 1);
#pragma unroll 8
    for (Size i = first; i < end; i += step) {
      const double value = (get(source, i, j) - shift) * scale, weight = entry(how.weights, i, 1);
      triple.add(weight * value, weight * value * value, weight != 0 ? fabs(value) : 0);
    }
  };
  reduce<true>(source, partials, visit, [=] __device__(Size j, const Triple<true>& triple) {
    how.sums[j] += triple.first;
    how.squares[j] += triple.second;
    how.largest[j] = fmax(how.largest[j], triple.third);
  });
}

/// Adds some rows of one column of corrections, in their own scalar type.
template <class T, class Share>
__device__ void score_rows(const Scoring& block, Triple<false>& triple, Size j, Size first,
                           Size end) {
  T* corrections = static_cast<T*>(block.corrections.data) + j * block.corrections.col_stride;
  const T* y = static_cast<const T*>(block.y.data);
  const Share* inflation = static_cast<const Share*>(block.inflation.data);
  if (y != nullptr) y += j % block.targets * block.y.col_stride;
  if (inflation != nullptr) inflation += j / block.targets * block.inflation.col_stride;
  constexpr int run = 8;  // Loaded before any is used, to keep memory busy.
  for (; first < end; first += run * warp) {
    T values[run], sums[3] = {};
#pragma unroll
    for (int k = 0; k < run; ++k)
      values[k] = first + k * warp < end ? corrections[first + k * warp] : 0;
#pragma unroll
    for (int k = 0; k < run; ++k) {
      const Size i = first + k * warp;
      if (i >= end) break;
      const T observed = y != nullptr ? __ldg(y + i) : 0;
      const T weight = block.weights != nullptr ? T(__ldg(block.weights + i)) : 1;
      const bool products = block.loss == Loss::products;
      T error = observed + values[k];
      if (inflation != nullptr) error += error * T(__ldg(inflation + i));
      const T loss = weight * (products                       ? values[k]
                               : block.loss == Loss::absolute ? fabs(error)
                                                              : error * error);
      sums[0] += loss;
      sums[1] += loss * (products ? observed : weight);
      sums[2] += loss * (products ? values[k] : loss);
      values[k] = error;
    }
#pragma unroll
    for (int k = 0; k < run; ++k) {
      if (block.keep_errors && first + k * warp < end) corrections[first + k * warp] = values[k];
    }
    triple.add(sums[0], sums[1], sums[2]);
  }
}

template <class T, class Share>
void score_as(const Scoring& block, double* partials) {
  const auto visit = [=] __device__(Triple<false> & triple, Size j, Size first, Size end, int) {
    score_rows<T, Share>(block, triple, j, first, end);
  };
  reduce<false>(
      block.corrections, partials, visit, [=] __device__(Size j, const Triple<false>& triple) {
        const Size penalties = block.corrections.cols / block.targets;
        double* sums = block.sums + 3 * (j % block.targets * penalties + j / block.targets);
        sums[0] += triple.first;
        sums[1] += triple.second;
        sums[2] += triple.third;
      });
}

void score(const Scoring& block, double* partials) {
  if (block.corrections.is_float) {
    (block.inflation.is_float ? score_as<float, float> : score_as<float, double>)(block, partials);
  } else {
    (block.inflation.is_float ? score_as<double, float> : score_as<double, double>)(block,
                                                                                    partials);
  }
}

void product_extended(const StridedPair& a, const StridedPair& b, const StridedPair& c) {
  if (lies_by_rows(a.high)) {
    inner_extended_kernel<<<blocks_for(c.high.rows * c.high.cols, block_warps), block_threads>>>(
        a, b, c);
    return;
  }
  for_each_entry(c.high, [=] __device__(Size i, Size j) {
    Extended sum = get(c, i, j);
    for (Size k = 0; k < a.high.cols; ++k) sum = sum + get(a, i, k) * get(b, k, j);
    set(c, i, j, normalised(sum));
  });
}

}  // namespace ridgeback::linalg::cuda
