// Double-double kernels.

#include "linalg/extended.hpp"

#include "linalg/kernels/vector.hpp"

namespace ridgeback::linalg::RIDGEBACK_SET {
namespace {

double* high_part(const StridedPair& pair) { return static_cast<double*>(pair.high.data); }

/// The target is column-major.
template <class Source>
void transform(const Source* values, const StridedPair& source, const Transform how,
               const StridedPair& target) {
  const Strided from = source.high;
  for (Index j = 0; j < from.cols; ++j) {
    const double shift = how.shift ? how.shift[j] : 0;
    const double offset = how.offset ? how.offset[j] : 0;
    const double scale = how.column_scale ? how.column_scale[j] : 1;
    double* __restrict high = high_part(target) + j * target.high.col_stride;
    double* __restrict low = target.low + j * target.high.col_stride;
    for (Index i = 0; i < from.rows; ++i) {
      const Index at = i * from.row_stride + j * from.col_stride;
      high[i] = values[at];
      low[i] = source.low ? source.low[at] : 0;
    }
    for (Index i = 0; i < from.rows; ++i) {
      const Extended value = centre_and_scale({high[i], low[i]}, shift, offset, scale,
                                              how.row_scale ? how.row_scale[i] : 1);
      high[i] = value.high;
      low[i] = value.low;
    }
  }
}

/// N double-double numbers side by side, with the operations of Extended.
template <int N>
struct Lanes {
  using V = Vector<double, N>;
  V high, low;

  static Lanes at(const StridedPair& pair, Index place) {
    return {load<double, N>(high_part(pair) + place), load<double, N>(pair.low + place)};
  }

  /// a·b + c with one rounding.
  static V fused(V a, V b, V c) {
#pragma GCC unroll 8
    for (int lane = 0; lane < N; ++lane) c[lane] = __builtin_fma(a[lane], b[lane], c[lane]);
    return c;
  }

  [[gnu::always_inline]] void add_product(const Lanes& a, const Lanes& b) {
    const V product = a.high * b.high, sum = high + product, taken = sum - high;
    const V rest = fused(a.low, b.high, fused(a.high, b.low, fused(a.high, b.high, -product)));
    low += ((high - (sum - taken)) + (product - taken)) + rest;
    high = sum;
  }
};

void add_to(const StridedPair& c, Index i, Index j, Extended term) {
  const Index at = i + j * c.high.col_stride;
  const Extended sum = normalised(Extended{high_part(c)[at], c.low[at]} + term);
  high_part(c)[at] = sum.high;
  c.low[at] = sum.low;
}

/// Height vectors of N rows from row i, for a column-major a.
template <int N, int Height>
void add_rows(const StridedPair& a, const StridedPair& b, const StridedPair& c, Index i, Index j) {
  const Index first = i + j * c.high.col_stride;
  Lanes<N> sums[Height];
  for (int h = 0; h < Height; ++h) sums[h] = Lanes<N>::at(c, first + Index{h} * N);
  for (Index k = 0; k < a.high.cols; ++k) {
    const Index at = k + j * b.high.col_stride;
    const Lanes<N> factor{Vector<double, N>{} + high_part(b)[at], Vector<double, N>{} + b.low[at]};
#pragma GCC unroll 4
    for (int h = 0; h < Height; ++h)
      sums[h].add_product(Lanes<N>::at(a, i + Index{h} * N + k * a.high.col_stride), factor);
  }
  for (int h = 0; h < Height; ++h) {
    const auto& [high, low] = sums[h];
    const auto sum = high + low, taken = sum - high;
    store(high_part(c) + first + Index{h} * N, sum);
    store(c.low + first + Index{h} * N, (high - (sum - taken)) + (low - taken));
  }
}

/// The same for Height rows of a row-major a.
template <int Height>
void add_inner_products(const StridedPair& a, const StridedPair& b, const StridedPair& c, Index i,
                        Index j) {
  constexpr int n = lanes<double>;
  const auto sweep = [&]<int N>(Lanes<N>(&sums)[Height], Index first, Index end) {
    for (Index k = first; k < end; k += N) {
      const auto factor = Lanes<N>::at(b, k + j * b.high.col_stride);
#pragma GCC unroll 4
      for (int h = 0; h < Height; ++h)
        sums[h].add_product(Lanes<N>::at(a, (i + h) * a.high.row_stride + k), factor);
    }
  };
  Lanes<n> sums[Height] = {};
  Lanes<1> rests[Height] = {};
  sweep(sums, 0, a.high.cols / n * n);
  sweep(rests, a.high.cols / n * n, a.high.cols);
  for (int h = 0; h < Height; ++h) {
    Extended sum{rests[h].high[0], rests[h].low[0]};
    for (int lane = 0; lane < n; ++lane)
      sum = sum + Extended{sums[h].high[lane], sums[h].low[lane]};
    add_to(c, i + h, j, sum);
  }
}

void product(const StridedPair& a, const StridedPair& b, const StridedPair& c) {
  constexpr int n = lanes<double>;
  Index i = 0;
  const auto sweep = [&](Index height, auto tile) {
    for (; i + height <= a.high.rows; i += height) {
      for (Index j = 0; j < c.high.cols; ++j) tile(a, b, c, i, j);
    }
  };
  if (a.high.row_stride == 1) {
    sweep(Index{2} * n, add_rows<n, 2>);
    sweep(1, add_rows<1, 1>);
  } else {
    sweep(2, add_inner_products<2>);
    sweep(1, add_inner_products<1>);
  }
}

}  // namespace

void add_extended(Kernels& table) {
  table.transform_extended = [](const StridedPair& source, const Transform& how,
                                const StridedPair& target) {
    with_data(source.high, [&](auto* values) { transform(values, source, how, target); });
  };
  table.product_extended = product;
}

}  // namespace ridgeback::linalg::RIDGEBACK_SET
