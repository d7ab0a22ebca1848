#include <algorithm>

#include "solvers/sgd/row_block.hpp"

// Sums run in four lanes on every processor, so wider instructions change no bit.
// clang 22 leaves out the constructors that a clone calls.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define RIDGEBACK_WIDE_CLONES __attribute__((target_clones("avx2", "default")))
#else
#define RIDGEBACK_WIDE_CLONES
#endif

namespace ridgeback::engine {
namespace {

constexpr Index lanes = 4;
using Lanes [[gnu::vector_size(8 * lanes), gnu::aligned(8), gnu::may_alias]] = double;

const Lanes* in_lanes(const double* values) { return reinterpret_cast<const Lanes*>(values); }
Lanes* in_lanes(double* values) { return reinterpret_cast<Lanes*>(values); }

/// Shuffled rows are too far apart for the processor to foresee.
void prefetch(const MatrixView& rows) {
  const MatrixView lines = rows.col_stride == 1 ? rows : rows.transposed();
  if (lines.empty() || lines.col_stride != 1) return;
  const Index size = size_of(lines.scalar), bytes = std::min<Index>(lines.cols * size, 512);
  for (Index i = 0; i < lines.rows; ++i) {
    const char* first = static_cast<const char*>(lines.data) + i * lines.row_stride * size;
    for (Index at = 0; at < bytes; at += 64) __builtin_prefetch(first + at);
    __builtin_prefetch(first + bytes - 1);
  }
  asm volatile("");  // Or the compiler would drop a function that has no effect.
}

template <class T>
void copy_rows(const MatrixView& rows, double* cells, Index padded_width) {
  for (Index i = 0; i < rows.rows; ++i, cells += padded_width) {
    const T* row = static_cast<const T*>(rows.data) + i * rows.row_stride;
    if (rows.col_stride == 1 && rows.cols >= lanes) {
      std::copy_n(row, rows.cols, cells);
    } else {
      for (Index j = 0; j < rows.cols; ++j) cells[j] = row[j * rows.col_stride];
    }
  }
}

RIDGEBACK_WIDE_CLONES
void tally_rows(const double* cells, Index groups, const double* shifts,
                std::span<const double> weights, double* tally) {
  constexpr Index rows_in_cache = 32;
  Lanes *sums = in_lanes(tally), *squares = sums + groups, *present = squares + groups;
  for (Index first = 0; first < std::ssize(weights); first += rows_in_cache) {
    const Index end = std::min(first + rows_in_cache, std::ssize(weights));
    for (Index g = 0; g < groups; ++g) {
      Lanes sum{}, square{}, weight{};
      for (Index i = first; i < end; ++i) {
        const Lanes value = in_lanes(cells)[i * groups + g], w = Lanes{} + weights[i];
        const Lanes v = value - in_lanes(shifts)[g];
        sum += w * v;
        square += w * v * v;
        weight += value != 0 ? w : Lanes{};
      }
      sums[g] += sum;
      squares[g] += square;
      present[g] += weight;
    }
  }
}

/// `work` has five padded columns: centres, gains, θ, the sum of the iterates, and room for Gz.
RIDGEBACK_WIDE_CLONES
void step_through(const double* cells, Index groups, double step, std::span<const Visit> visits,
                  const double* targets, double* work) {
  Lanes *centres = in_lanes(work), *gains = centres + groups, *theta = gains + groups;
  Lanes *sum = theta + groups, *direction = sum + groups;
  for (const auto& [place, weight] : visits) {
    const Lanes* row = in_lanes(cells) + place * groups;
    Lanes fitted{}, norm{};
    for (Index g = 0; g < groups; ++g) {
      const Lanes z = row[g] - centres[g], scaled = gains[g] * z;
      direction[g] = scaled;
      norm += z * scaled;
      fitted += z * theta[g];
    }
    const double move = step_length(step * weight, (norm[0] + norm[2]) + (norm[1] + norm[3])) *
                        ((fitted[0] + fitted[2]) + (fitted[1] + fitted[3]) - targets[place]);
    for (Index g = 0; g < groups; ++g) {
      const Lanes next = theta[g] - move * direction[g];
      theta[g] = next;
      sum[g] += next;
    }
  }
}

}  // namespace

DenseRowBlock::DenseRowBlock(const Rows& rows, Part part, const MatrixView& origin)
    : source_(*rows.source),
      part_(part),
      origin_(origin),
      width_(rows.count(part)),
      cells_((width_ + lanes - 1) / lanes * lanes, 0) {}

void DenseRowBlock::load(std::span<const Range> runs) {
  constexpr Index runs_ahead = 3;
  Index count = 0, place = 0;
  for (const Range& run : runs) count += run.size;
  if (count > cells_.cols()) cells_.setZero(cells_.rows(), count);
  for (Index r = 0; r < std::ssize(runs); place += runs[r++].size) {
    if (const Index next = r + runs_ahead; next < std::ssize(runs) && !origin_.empty()) {
      prefetch(origin_.middle_rows(runs[next].first, runs[next].size));
    }
    const MatrixView rows = part_ == Part::terms
                                ? source_.terms(runs[r], {0, width_}, buffers_).high
                                : source_.targets(runs[r], {0, width_}, buffers_);
    if (rows.col_stride != 1 && width_ >= 16) {
      linalg::plain_backend(Device::cpu)
          .copy(rows, cells_.block(0, place, width_, rows.rows).transpose());
      continue;
    }
    const auto copy = rows.scalar == float32 ? copy_rows<float> : copy_rows<double>;
    copy(rows, &cells_(0, place), cells_.rows());
  }
}

ArrayXd DenseRowBlock::padded(const ArrayXd& values) const {
  ArrayXd result = ArrayXd::Zero(cells_.rows());
  result.head(width_) = values;
  return result;
}

Eigen::ArrayX3d DenseRowBlock::tally(const ArrayXd& shifts, std::span<const double> weights) {
  Eigen::ArrayX3d sums = Eigen::ArrayX3d::Zero(cells_.rows(), 3);
  tally_rows(cells_.data(), cells_.rows() / lanes, padded(shifts).data(), weights, sums.data());
  return sums.topRows(width_);
}

ArrayXd DenseRowBlock::descend(const Frame& frame, std::span<const Visit> visits,
                               const double* targets, Eigen::Ref<ArrayXd> theta) const {
  Eigen::ArrayXXd work = Eigen::ArrayXXd::Zero(cells_.rows(), 5);
  work.topLeftCorner(width_, 3) << frame.centres, frame.gains, theta;
  step_through(cells_.data(), cells_.rows() / lanes, frame.step, visits, targets, work.data());
  theta = work.col(2).head(width_);
  return work.col(3).head(width_) / double(visits.size());
}

}  // namespace ridgeback::engine
