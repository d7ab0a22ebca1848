#pragma once

// Double-double arithmetic: about 32 digits. Compile its users without floating-point contraction.

#ifdef __CUDACC__
#define RIDGEBACK_INLINE __host__ __device__ __forceinline__
#else
// Always inlined, as the kernels compile it once for each instruction set.
#define RIDGEBACK_INLINE [[gnu::always_inline]] inline
#endif

namespace ridgeback::linalg {

/// The number high + low.
struct Extended {
  double high = 0;
  double low = 0;
};

RIDGEBACK_INLINE Extended exact_sum(double a, double b) {
  const double sum = a + b;
  const double part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

/// Leaves the low part unnormalised, which is all that a long sum needs.
RIDGEBACK_INLINE Extended operator+(Extended a, Extended b) {
  const Extended sum = exact_sum(a.high, b.high);
  return {sum.high, sum.low + (a.low + b.low)};
}

RIDGEBACK_INLINE Extended operator*(Extended a, Extended b) {
  const double product = a.high * b.high;
  const double error = __builtin_fma(a.high, b.high, -product);
  return {product, __builtin_fma(a.high, b.low, __builtin_fma(a.low, b.high, error))};
}

RIDGEBACK_INLINE Extended normalised(Extended a) { return exact_sum(a.high, a.low); }

/// ((value − shift) − offset) · column_scale · row_scale
RIDGEBACK_INLINE Extended centre_and_scale(Extended value, double shift, double offset,
                                           double column_scale, double row_scale) {
  const Extended centred = normalised(value + Extended{-shift} + Extended{-offset});
  return centred * Extended{column_scale} * Extended{row_scale};
}

}  // namespace ridgeback::linalg
