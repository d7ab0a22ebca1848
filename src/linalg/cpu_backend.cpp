#include "linalg/cpu_backend.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "linalg/blas.hpp"
#include "linalg/kernels/kernels.hpp"
#include "linalg/reflectors.hpp"
#include "linalg/threads.hpp"

namespace ridgeback::linalg {
namespace {

/// Up to this many columns our kernels beat BLAS, which packs its operands first.
constexpr Index narrow_width = 256;

bool by_columns(const MatrixView& m) { return m.row_stride == 1 || m.rows == 1; }

double volume(Index a, Index b, Index c = 1) { return double(a) * double(b) * double(c); }

/// A multiple of the products' tiles.
Index first_half(Index size) { return (size / 2 + 12) / 24 * 24; }

/// The same columns from the last to the first, with the rows so too if `both`.
Strided backwards(const MatrixView& m, bool both) {
  Strided result = strided(m);
  result.data = strided(m.block(both ? m.rows - 1 : 0, m.cols - 1, 1, 1)).data;
  result.col_stride = -m.col_stride;
  if (both) result.row_stride = -m.row_stride;
  return result;
}

/// rows ← rows·L⁻ᵀ, or rows·L⁻¹ if `back`. By halves it is nearly all products, which are two to
/// four times as fast as BLAS's own routine.
void divide(const Output& rows, const MatrixView& lower, bool back) {
  const Index order = lower.rows, half = first_half(order), rest = order - half;
  if (order <= 36) {
    // Lᵀ is a lower triangle when read backwards.
    return back ? kernels().substitute(backwards(rows, false), backwards(lower.transposed(), true))
                : kernels().substitute(strided(rows), strided(lower));
  }
  const MatrixView left = rows.middle_cols(0, half), right = rows.middle_cols(half, rest);
  const MatrixView top = lower.block(0, 0, half, half), side = lower.block(half, 0, rest, half);
  const MatrixView bottom = lower.block(half, half, rest, rest);
  divide(back ? right : left, back ? bottom : top, back);
  back ? blas::gemm(right, side, left, -1, true)
       : blas::gemm(left, side.transposed(), right, -1, true);
  divide(back ? left : right, back ? top : bottom, back);
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(int threads, const Execution& execution)
      : threads_(threads), interrupted_(execution.interrupted), progress_(execution.progress) {}

  [[nodiscard]] Device device() const override { return Device::cpu; }
  [[nodiscard]] int workers() const override { return threads_; }
  [[nodiscard]] bool float_is_faster() const override { return true; }

  [[nodiscard]] Granularity granularity(Index width) const override {
    // Multiples of 48 fill the kernels' tiles. Narrow blocks stay in the second-level cache.
    const Index narrow_rows = std::clamp<Index>(24576 / std::max<Index>(width, 1) / 48, 4, 10) * 48;
    return {.block_rows = width <= narrow_width ? narrow_rows : 960,
            .slab_bytes = Index{32} << 20,
            .tile_targets = 56,
            .tile_rows = 192};
  }

  void for_each(Index tasks, int workers,
                const std::function<void(Index, int)>& body) const override {
    if (tasks == 1) return body(0, 0);
    parallel_for(tasks, workers, body, is_worker() ? std::function<bool()>{} : interrupted_);
  }

  void report(const Progress& progress) const override {
    if (progress_) progress_(progress);
  }

  [[nodiscard]] std::shared_ptr<void> allocate(Index bytes) const override {
    constexpr Index huge_page = Index{1} << 21;
    const Index alignment = bytes >= huge_page ? huge_page : 64;
    // Aligning by hand keeps malloc's quick paths, which aligned_alloc leaves.
    std::size_t space = bytes + 2 * alignment;
    void* start = std::malloc(space);
    if (start == nullptr) throw std::bad_alloc();
    std::shared_ptr<void> owner(start, std::free);
    std::align(alignment, bytes, start, space);
#ifdef MADV_HUGEPAGE
    if (alignment == huge_page) madvise(start, space / huge_page * huge_page, MADV_HUGEPAGE);
#endif
    return {std::move(owner), start};
  }

  void set_zero(const Output& target) const override {
    const MatrixView m = by_columns(target) ? target : target.transposed();
    share(m.cols, volume(m.rows, m.cols, 8), [&](Range cols) {
      for (Index j = cols.first; j < cols.first + cols.size; ++j) {
        std::memset(strided(m.middle_cols(j, 1)).data, 0, m.rows * size_of(m.scalar));
      }
    });
  }

  void copy(const MatrixView& source, const Output& target) const override {
    transform(source, {}, target);
  }

  void gather(const MatrixView& source, const Index* rows, const Output& target) const override {
    with_data(source, [&]<class T>(const T* from) {
      T* to = static_cast<T*>(strided(target).data);
      const auto move = [&](Index i, Index j) {
        to[i * target.row_stride + j * target.col_stride] =
            from[rows[i] * source.row_stride + j * source.col_stride];
      };
      if (source.col_stride == 1 && target.col_stride == 1) {
        for (Index i = 0; i < target.rows; ++i) {
          std::copy_n(from + rows[i] * source.row_stride, target.cols, to + i * target.row_stride);
        }
      } else if (order_of(source) == Order::column_major) {
        for (Index j = 0; j < target.cols; ++j) {
          for (Index i = 0; i < target.rows; ++i) move(i, j);
        }
      } else {
        for (Index i = 0; i < target.rows; ++i) {
          for (Index j = 0; j < target.cols; ++j) move(i, j);
        }
      }
    });
  }

  void transform(const MatrixView& source, const Transform& how,
                 const Output& target) const override {
    if (source.empty()) return;
    const bool by_rows = order_of(source) == Order::row_major;
    share(by_rows ? source.rows : source.cols, volume(source.rows, source.cols, 16), [&](Range r) {
      const auto part = [&](const MatrixView& m) {
        return strided(by_rows ? m.middle_rows(r.first, r.size) : m.middle_cols(r.first, r.size));
      };
      kernels_.transform(part(source), by_rows ? how.from(r.first, 0) : how.from(0, r.first),
                         part(target));
    });
  }

  void add_moments(const MatrixView& source, const Moments& how) const override {
    share(source.cols, volume(source.rows, source.cols, 16), [&](Range cols) {
      const Index j = cols.first;
      kernels_.moments(strided(source.middle_cols(j, cols.size)),
                       {how.shift ? how.shift + j : nullptr, how.scale ? how.scale + j : nullptr,
                        how.weights, how.sums + j, how.squares + j, how.largest + j});
    });
  }

  void shrink(const MatrixView& source, const double* numerators, const double* eigenvalues,
              const double* alphas, const Output& target) const override {
    using Values = Eigen::Map<const Eigen::ArrayXd>;
    share(source.cols, volume(source.rows, source.cols, 32), [&](Range cols) {
      Eigen::ArrayXd factors(source.rows);
      for (Index k = cols.first; k < cols.first + cols.size; ++k) {
        if (k == cols.first || alphas[k] != alphas[k - 1]) {
          factors =
              Values(numerators, source.rows) / (Values(eigenvalues, source.rows) + alphas[k]);
        }
        kernels_.transform(strided(source.middle_cols(k, 1)), {.row_scale = factors.data()},
                           strided(target.middle_cols(k, 1)));
      }
    });
  }

  bool inflate(const Output& shares, const Inflation& how) const override {
    return kernels_.inflate(strided(shares), how);
  }

  void score(const Scoring& block) const override { kernels_.score(block); }

  void distances(const MatrixView& a, const MatrixView& b, Distance kind,
                 const Output& target) const override {
    share(b.rows, volume(a.rows, b.rows, 2 * a.cols), [&](Range r) {
      kernels_.distances(linalg::strided(a), linalg::strided(b.middle_rows(r.first, r.size)), kind,
                         linalg::strided(target.middle_cols(r.first, r.size)));
    });
  }

  void apply(const Output& values, const Pointwise& how) const override {
    share(values.cols, volume(values.rows, values.cols, 32), [&](Range cols) {
      kernels_.apply(linalg::strided(values.middle_cols(cols.first, cols.size)), how);
    });
  }

  void multiply(const MatrixView& a, const MatrixView& b, const Output& c,
                bool add) const override {
    if (c.empty()) return;
    if (a.cols == 0) return add ? void() : set_zero(c);
    if (!by_columns(c) || (c.rows == 1 && c.cols > 1 && c.col_stride == 1)) {
      return multiply(b.transposed(), a.transposed(), c.transposed(), add);
    }
    const bool tall = c.rows >= c.cols;
    share(tall ? c.rows : c.cols, volume(c.rows, c.cols + 16, a.cols), [&](Range r) {
      if (tall) {
        multiply_here(a.middle_rows(r.first, r.size), b, c.middle_rows(r.first, r.size), add);
      } else {
        multiply_here(a, b.middle_cols(r.first, r.size), c.middle_cols(r.first, r.size), add);
      }
    });
  }

  void add_gram(const MatrixView& a, double sign, const Output& gram,
                const MatrixView& upcoming) const override {
    const Index size = a.cols;
    if (a.empty()) return;
    if (by_columns(a) && size <= narrow_width) {
      return kernels_.gram(strided(a), sign, strided(gram), strided(upcoming));
    }
    // Strips of the triangle with equal areas.
    const int strips = threads_for(volume(size, size, a.rows + 32));
    const auto edge = [&](Index strip) {
      return size - std::lround(double(size) * std::sqrt(1 - double(strip) / strips));
    };
    parallel_for(strips, strips, [&](Index strip, int) {
      const Index first = edge(strip), end = edge(strip + 1), width = end - first;
      if (width == 0) return;
      blas::syrk(a.middle_cols(first, width), sign, gram.block(first, first, width, width));
      if (end == size) return;
      blas::gemm(a.middle_cols(end, size - end).transposed(), a.middle_cols(first, width),
                 gram.block(end, first, size - end, width), sign, true);
    });
  }

  void transform_extended(const Pair& source, const Transform& how,
                          const Pair& target) const override {
    kernels_.transform_extended(strided(source), how, strided(target));
  }

  void multiply_extended(const Pair& a, const Pair& b, const Pair& c) const override {
    kernels_.product_extended(strided(a), strided(b), strided(c));
  }

  [[nodiscard]] bool cholesky(const Output& matrix) const override {
    const Index order = matrix.rows;
    const LapackThreads scope(order, 1);
    if (order <= 96) return blas::potrf(matrix);
    // By halves, so that nearly all the work is in products on our own threads.
    const Index half = first_half(order), rest = order - half;
    const MatrixView top = matrix.block(0, 0, half, half), side = matrix.block(half, 0, rest, half);
    const MatrixView bottom = matrix.block(half, half, rest, rest);
    if (!cholesky(top)) return false;
    share(rest, 2 * volume(half, half, rest),
          [&](Range rows) { divide(side.middle_rows(rows.first, rows.size), top, false); });
    if (!is_worker()) poll(interrupted_);
    add_gram(side.transposed(), -1, bottom, {});
    return cholesky(bottom);
  }

  void cholesky_solve(const MatrixView& factor, const Output& right) const override {
    const LapackThreads scope(right.cols == 1 ? 1 : std::max(factor.rows, right.cols), 1);
    share(right.cols, volume(factor.rows, factor.rows, right.cols), [&](Range cols) {
      if (cols.size < 16 || factor.empty()) {
        for (const bool transpose : {false, true})
          blas::solve_lower(factor, transpose, right.middle_cols(cols.first, cols.size));
        return;
      }
      constexpr Index panel = 384;
      Scratch scratch;
      for (Index done = 0; done < cols.size; done += panel) {
        const MatrixView some =
            right.middle_cols(cols.first + done, std::min(panel, cols.size - done));
        const MatrixView rows = scratch.get(*this, some.cols, some.rows, some.scalar);
        copy(some.transposed(), rows);
        for (const bool back : {false, true}) divide(rows, factor, back);
        copy(rows.transposed(), some);
      }
    });
  }

  [[nodiscard]] bool eigensystem(const Output& matrix, Eigen::VectorXd& values) const override {
    constexpr Index worth_stages = 200;
    const Index order = matrix.rows;
    if (order < worth_stages) {
      const LapackThreads scope(order, 1);
      return blas::syevd(matrix, values);
    }
    // The same in stages, between which the user can interrupt; the last one shares out better.
    const Array reflectors = clone(matrix);
    Eigen::VectorXd off_diagonal, scales;
    {
      const BlasThreads scope(lapack_threads(order));
      blas::sytrd(reflectors, values, off_diagonal, scales);
      if (!is_worker()) poll(interrupted_);
      if (!blas::stedc(values, off_diagonal, matrix)) return false;
    }
    Reflectors(*this, reflectors, scales, 1).apply(matrix);
    return true;
  }

 private:
  template <class Body>
  static void with_data(const MatrixView& view, Body body) {
    view.scalar == Scalar::float32 ? body(static_cast<const float*>(view.data))
                                   : body(static_cast<const double*>(view.data));
  }

  [[nodiscard]] int threads_for(double work) const {
    constexpr double work_a_thread = 5e5;
    return is_worker() ? 1
                       : static_cast<int>(std::clamp<double>(work / work_a_thread, 1, threads_));
  }

  /// LAPACK's many short steps gain nothing from more, and BLAS's threads spin for a tenth of a
  /// second afterwards, on cores that ours want.
  [[nodiscard]] int lapack_threads(Index order) const {
    return static_cast<int>(std::clamp<Index>(order / 1000, 1, threads_));
  }

  /// Splits [0, size) among as many threads as the work is worth.
  template <class Body>
  void share(Index size, double work, Body body) const {
    const int parts = static_cast<int>(std::min<Index>(threads_for(work), size));
    if (parts <= 1) return body(Range{0, size});
    parallel_for(parts, parts, [&](Index part, int) {
      const Index first = size * part / parts;
      body(Range{first, size * (part + 1) / parts - first});
    });
  }

  void multiply_here(const MatrixView& a, const MatrixView& b, const Output& c, bool add) const {
    const bool tiny = volume(c.rows, c.cols, a.cols) < 1e5;
    if (by_columns(a) && (tiny || (a.cols <= narrow_width && c.cols > 1))) {
      return kernels_.product(strided(a), strided(b), strided(c), add);
    }
    if (a.col_stride == 1 && by_columns(b) && (tiny || (c.cols <= 12 && a.cols >= 64))) {
      if (!add) set_zero(c);
      return kernels_.inner_products(strided(a.transposed()), strided(b), strided(c));
    }
    const BlasThreads single(1);
    blas::gemm(a, b, c, 1, add);
  }

  const Kernels& kernels_ = kernels();
  int threads_;
  std::function<bool()> interrupted_;
  std::function<void(const Progress&)> progress_;
};

}  // namespace

std::shared_ptr<const Backend> make_cpu_backend(int threads, const Execution& execution) {
  return std::make_shared<CpuBackend>(threads, execution);
}

}  // namespace ridgeback::linalg
