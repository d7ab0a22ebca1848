#pragma once

#include "linalg/operations.hpp"

namespace ridgeback::linalg {

/// Row i has the entries e from starts[i] up to starts[i + 1].
struct SparseRows {
  const std::ptrdiff_t* starts;
  const int* indices;
  const double* values;
};

/// The vector kernels, compiled once for each instruction set. Their sources include no standard
/// templates, whose instances the linker would share between the sets.
struct Kernels {
  /// c = a·b or c += a·b, for column-major a and c. Best when a has few columns.
  void (*product)(const Strided& a, const Strided& b, const Strided& c, bool add);
  /// c += aᵀb, all column-major.
  void (*inner_products)(const Strided& a, const Strided& b, const Strided& c);
  /// c += sign·aᵀa on and below the diagonal, while `upcoming` is fetched into the cache.
  void (*gram)(const Strided& a, double sign, const Strided& c, const Strided& upcoming);
  /// rows ← rows·L⁻ᵀ for a small lower triangle L. `rows` is column-major; strides between its
  /// columns and within L may be negative.
  void (*substitute)(const Strided& rows, const Strided& lower);
  void (*transform)(const Strided& source, const Transform& how, const Strided& target);
  void (*moments)(const Strided& source, const Moments& how);
  /// Returns whether any entry was under the floor.
  bool (*inflate)(const Strided& shares, const Inflation& how);
  void (*score)(const Scoring& block);
  void (*distances)(const Strided& a, const Strided& b, Distance kind, const Strided& target);
  void (*apply)(const Strided& values, const Pointwise& how);
  void (*transform_extended)(const StridedPair& source, const Transform& how,
                             const StridedPair& target);
  /// c += a·b, for column-major b and c.
  void (*product_extended)(const StridedPair& a, const StridedPair& b, const StridedPair& c);
  /// Row i of c gains Σₑ values[e] times row indices[e] of b. Both are row-major, of one type.
  void (*gather_rows)(const SparseRows& a, const Strided& b, const Strided& c);
  /// Row indices[e] of c gains values[e] times row i of b. Both are row-major doubles.
  void (*scatter_rows)(const SparseRows& a, const Strided& b, const Strided& c);
};

/// The widest set that the processor has. RIDGEBACK_SIMD=baseline|avx2|avx512 caps it.
const Kernels& kernels();

}  // namespace ridgeback::linalg
