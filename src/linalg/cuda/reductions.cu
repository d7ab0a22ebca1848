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
  const bool by_rows = lies_by_rows(m) && m.cols >= warp;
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

void score(const Scoring& block, double* partials) {
  const auto visit = [=] __device__(Triple<false> & triple, Size j, Size first, Size end,
                                    int step) {
    const Size l = j / block.targets, k = j % block.targets;
#pragma unroll 4
    for (Size i = first; i < end; i += step) {
      const double correction = get(block.corrections, i, j);
      const double y = block.y.data != nullptr ? get(block.y, i, k) : 0;
      double error = y + correction;
      if (block.inflation.data != nullptr) error += error * get(block.inflation, i, l);
      if (block.keep_errors) set(block.corrections, i, j, error);
      const double weight = entry(block.weights, i, 1);
      if (block.loss == Loss::products) {
        triple.add(weight * correction, weight * correction * y, weight * correction * correction);
      } else {
        const double loss = weight * (block.loss == Loss::absolute ? fabs(error) : error * error);
        triple.add(loss, weight * loss, loss * loss);
      }
    }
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
