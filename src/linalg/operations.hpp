#pragma once

// Plain descriptions of the element-wise operations, shared by every back end's kernels.

#include <cstddef>

#include "linalg/extended.hpp"

namespace ridgeback::linalg {

/// A matrix as a kernel sees it.
struct Strided {
  void* data = nullptr;
  bool is_float = false;
  std::ptrdiff_t rows = 0;
  std::ptrdiff_t cols = 0;
  std::ptrdiff_t row_stride = 1;
  std::ptrdiff_t col_stride = 0;
};

/// A matrix of double-double numbers. Both parts have the same strides; `low` may be null in a
/// source.
struct StridedPair {
  Strided high;
  double* low = nullptr;
};

/// Whether a row's entries lie closer together than a column's.
RIDGEBACK_INLINE bool lies_by_rows(const Strided& m) {
  const auto size = [](std::ptrdiff_t stride) { return stride < 0 ? -stride : stride; };
  return m.cols > 1 && (m.rows == 1 || size(m.col_stride) < size(m.row_stride));
}

/// v = ((source(i, j) − shift[j]) − offset[j]) · column_scale[j] · row_scale[i], in double.
/// The vectors are in the back end's memory, and any may be null.
struct Transform {
  enum class Store { value, add, square, root };
  const double* shift = nullptr;
  const double* offset = nullptr;
  const double* column_scale = nullptr;
  const double* row_scale = nullptr;
  Store store = Store::value;  ///< What becomes of v.

  /// The same for a block whose first entry is (row, col).
  [[nodiscard]] Transform from(std::ptrdiff_t row, std::ptrdiff_t col) const {
    const auto at = [](const double* vector, std::ptrdiff_t i) {
      return vector ? vector + i : nullptr;
    };
    return {at(shift, col), at(offset, col), at(column_scale, col), at(row_scale, row), store};
  }
};

/// With v = (source(i, j) − shift[j]) · scale[j], adds Σ wᵢv to sums[j] and Σ wᵢv² to squares[j],
/// and raises largest[j] to |v| over the rows of non-zero weight. The inputs may be null.
struct Moments {
  const double* shift = nullptr;
  const double* scale = nullptr;
  const double* weights = nullptr;
  double* sums = nullptr;
  double* squares = nullptr;
  double* largest = nullptr;
};

/// Turns each entry s of a rows × penalties matrix into 1/slack − 1, the share by which leaving the
/// row out raises its residual, with slack = base − wᵢ(s + intercept_share) standing for 1 − hᵢ.
/// Where slack < floor the result is −1, which makes that residual 0.
struct Inflation {
  const double* weights = nullptr;
  double base = 1;
  double intercept_share = 0;
  double floor = 0;
};

/// What is summed over the rows: wv, w²v and w²v² for v = e² or v = |e|; or, of the corrections c
/// alone, wc, wcy and wc².
enum class Loss { squared, absolute, products };

/// For penalty l and target k, e = (y(i, k) + corrections(i, l·targets + k))·(1 + inflation(i, l)).
/// Adds the three sums of the loss to sums[3·(k·penalties + l)] and the two after it.
/// The matrices are column-major; y and the inflation may be absent and then count as 0.
struct Scoring {
  Strided y;
  Strided corrections;
  Strided inflation;
  std::ptrdiff_t targets = 1;
  const double* weights = nullptr;
  double* sums = nullptr;
  Loss loss = Loss::squared;
  bool keep_errors = false;  ///< Write e over the corrections.
};

/// Between two rows: Σ(aₖ − bₖ)² or Σ|aₖ − bₖ|. Sums of differences lose nothing to an offset.
enum class Distance { squared, absolute };

/// What becomes of each entry v.
struct Pointwise {
  enum class Function {
    exponential,  ///< exp(scale·v), for scale·v ≤ 0
    power,        ///< (scale·v + offset)^degree
    cosine        ///< scale·cos 2πv
  };
  Function function = Function::power;
  double scale = 1;
  double offset = 0;
  int degree = 1;
  /// Below it the exponential is 0, which keeps the products that follow clear of slow subnormals.
  static constexpr double least_exponent = -230;
};

}  // namespace ridgeback::linalg
