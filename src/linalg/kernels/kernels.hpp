#pragma once

#include "linalg/operations.hpp"

namespace ridgeback::linalg {

/// The vector kernels, compiled once for each instruction set. Their sources include no standard
/// templates, whose instances the linker would share between the sets.
struct Kernels {
  /// c = a·b or c += a·b, for column-major a and c. Best when a has few columns.
  void (*product)(const Strided& a, const Strided& b, const Strided& c, bool add);
  /// c += aᵀb, all column-major.
  void (*inner_products)(const Strided& a, const Strided& b, const Strided& c);
  /// c += sign·aᵀa on and below the diagonal, while `upcoming` is fetched into the cache.
  void (*gram)(const Strided& a, double sign, const Strided& c, const Strided& upcoming);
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
};

/// The widest set that the processor has. RIDGEBACK_SIMD=baseline|avx2|avx512 caps it.
const Kernels& kernels();

}  // namespace ridgeback::linalg
