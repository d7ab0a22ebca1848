#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "linalg/operations.hpp"
#include "ridgeback/array.hpp"
#include "ridgeback/execution.hpp"

namespace ridgeback::linalg {

/// A view that an operation writes through.
using Output = MatrixView;

enum class Order { column_major, row_major };

/// The indices [first, first + size).
struct Range {
  Index first = 0;
  Index size = 0;
};

/// A matrix of double-double numbers. The parts have equal strides; `low` may be empty in a source.
struct Pair {
  MatrixView high;
  MatrixView low;

  [[nodiscard]] Pair transposed() const { return {high.transposed(), low.transposed()}; }
  [[nodiscard]] Pair middle_cols(Index col, Index width) const {
    return {high.middle_cols(col, width), low.middle_cols(col, width)};
  }
};

/// The sizes of work that suit a device.
struct Granularity {
  Index block_rows;    ///< Rows that one worker takes at a time.
  Index slab_bytes;    ///< Rows held at once while many targets pass through them.
  Index tile_targets;  ///< Targets scored together.
  Index tile_rows;     ///< Rows scored together with such a tile.
};

/// The whole-block operations in which time is spent. Every algorithm is written once above them.
///
/// Operands lie in the back end's memory unless said otherwise. Called inside `for_each` with
/// several workers, an operation keeps to its thread; elsewhere it may use the whole device.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual Device device() const = 0;
  /// How many workers `for_each` can run at once.
  [[nodiscard]] virtual int workers() const = 0;
  /// For the steps that every back end leaves to the host.
  [[nodiscard]] virtual int host_threads() const { return workers(); }
  /// For rows of `width` entries.
  [[nodiscard]] virtual Granularity granularity(Index width) const = 0;
  /// Whether a product in float is worth its lost digits.
  [[nodiscard]] virtual bool float_is_faster() const = 0;
  /// Calls body(task, worker) for each task; a given worker always gets the same tasks, in order.
  virtual void for_each(Index tasks, int workers,
                        const std::function<void(Index, int)>& body) const = 0;
  virtual void report(const Progress& /*progress*/) const {}

  /// Uninitialised memory, aligned to 64 bytes. It may outlive the back end.
  [[nodiscard]] virtual std::shared_ptr<void> allocate(Index bytes) const = 0;
  virtual void set_zero(const Output& target) const = 0;
  /// Copies and converts; either side may be on the host.
  virtual void copy(const MatrixView& source, const Output& target) const = 0;
  /// Row i of the target is row rows[i] of the source. The indices are on the host.
  virtual void gather(const MatrixView& source, const Index* rows, const Output& target) const = 0;

  virtual void transform(const MatrixView& source, const Transform& how,
                         const Output& target) const = 0;
  virtual void add_moments(const MatrixView& source, const Moments& how) const = 0;
  /// target(j, k) = source(j, k) · numerators[j] / (eigenvalues[j] + alphas[k])
  virtual void shrink(const MatrixView& source, const double* numerators, const double* eigenvalues,
                      const double* alphas, const Output& target) const = 0;
  /// In place. Returns whether any entry was under the floor.
  virtual bool inflate(const Output& shares, const Inflation& how) const = 0;
  virtual void score(const Scoring& block) const = 0;
  /// target(i, j) = the distance between row i of a and row j of b. All are column-major doubles.
  virtual void distances(const MatrixView& a, const MatrixView& b, Distance kind,
                         const Output& target) const = 0;
  /// In place, on column-major doubles.
  virtual void apply(const Output& values, const Pointwise& how) const = 0;

  /// c = a·b, or c += a·b. All have one scalar type, and each has a stride of 1.
  virtual void multiply(const MatrixView& a, const MatrixView& b, const Output& c,
                        bool add) const = 0;
  /// gram += sign·aᵀa, on and below the diagonal of a column-major matrix. `upcoming` may hint at
  /// the memory that is read next; it is never dereferenced.
  virtual void add_gram(const MatrixView& a, double sign, const Output& gram,
                        const MatrixView& upcoming) const = 0;
  /// The target is column-major or, transposed, its transpose is.
  virtual void transform_extended(const Pair& source, const Transform& how,
                                  const Pair& target) const = 0;
  /// c += a·b in double-double, for column-major b and c.
  virtual void multiply_extended(const Pair& a, const Pair& b, const Pair& c) const = 0;

  /// Overwrites the lower triangle with its Cholesky factor; false if not positive definite.
  [[nodiscard]] virtual bool cholesky(const Output& matrix) const = 0;
  /// Overwrites column-major `right` with (LLᵀ)⁻¹·right.
  virtual void cholesky_solve(const MatrixView& factor, const Output& right) const = 0;
  /// Overwrites a symmetric matrix, given by its lower triangle, with its eigenvectors, and gives
  /// the eigenvalues, rising, on the host. False if the routine fails.
  [[nodiscard]] virtual bool eigensystem(const Output& matrix, Eigen::VectorXd& values) const = 0;

  /// A dense uninitialised matrix.
  [[nodiscard]] Array matrix(Index rows, Index cols, Scalar scalar = Scalar::float64,
                             Order order = Order::column_major) const;
  [[nodiscard]] Array zeros(Index rows, Index cols, Scalar scalar = Scalar::float64) const;
  /// A dense column-major copy in the back end's memory.
  [[nodiscard]] Array clone(const MatrixView& source, Scalar scalar = Scalar::float64) const;
  [[nodiscard]] Eigen::MatrixXd download(const MatrixView& source) const;
  [[nodiscard]] Array product(const MatrixView& a, const MatrixView& b) const;
};

/// `work` is about the number of multiplications ahead; a small job takes no threads.
std::shared_ptr<const Backend> make_backend(const Execution& execution, double work);
/// For moving data that lies on `device`.
const Backend& plain_backend(Device device);

inline Strided strided(const MatrixView& view) {
  return {const_cast<void*>(view.data),
          view.scalar == Scalar::float32,
          view.rows,
          view.cols,
          view.row_stride,
          view.col_stride};
}

inline StridedPair strided(const Pair& pair) {
  return {strided(pair.high), static_cast<double*>(strided(pair.low).data)};
}

/// The first entry of a double matrix, or null for none.
inline double* doubles(const MatrixView& view) {
  return static_cast<double*>(const_cast<void*>(view.data));
}

inline Order order_of(const MatrixView& view) {
  return lies_by_rows(strided(view)) ? Order::row_major : Order::column_major;
}

inline MatrixView diagonal(const MatrixView& square) {
  MatrixView line = square.middle_cols(0, 1);
  line.row_stride += square.col_stride;
  return line;
}

/// Another shape for the same dense column-major entries.
inline MatrixView reshaped(MatrixView dense, Index rows, Index cols) {
  dense.rows = dense.col_stride = rows;
  dense.cols = cols;
  dense.row_stride = 1;
  return dense;
}

/// Memory that one worker reuses from block to block.
class Scratch {
 public:
  /// An uninitialised matrix, valid until the next call. Its lines start on cache lines and are
  /// spaced so that they do not compete for cache sets.
  MatrixView get(const Backend& backend, Index rows, Index cols, Scalar scalar = Scalar::float64,
                 Order order = Order::column_major);
  /// A dense column-major one.
  MatrixView dense(const Backend& backend, Index rows, Index cols, Scalar scalar);
  /// The view itself if it lies in the back end's memory, else a copy there.
  MatrixView fetch(const Backend& backend, const MatrixView& view);

 private:
  std::shared_ptr<void> memory_;
  Index bytes_ = 0;
};

/// A division of [0, size) into blocks, and of these among workers.
class Pass {
 public:
  Pass(const Backend& backend, Index size, Index block, int most_workers);
  Pass(const Backend& backend, Index size, Index block)
      : Pass(backend, size, block, backend.workers()) {}

  [[nodiscard]] int workers() const { return workers_; }
  [[nodiscard]] Index block() const { return std::min(block_, size_); }
  void run(const std::function<void(Range, int)>& body) const;

 private:
  const Backend& backend_;
  Index size_;
  Index block_;
  int workers_;
};

}  // namespace ridgeback::linalg
