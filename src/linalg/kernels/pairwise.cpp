// Distances between rows, and the functions that turn them and inner products into kernels.

#include "linalg/kernels/vector.hpp"

namespace ridgeback::linalg::RIDGEBACK_SET {
namespace {

template <int N>
using Bits = Vector<long long, N>;

/// Adding this rounds a smaller number to a whole one, which is left in the lowest bits.
constexpr double rounder = 0x1.8p52;

template <int N>
inline Vector<double, N> magnitude(Vector<double, N> v) {
  return reinterpret_cast<Vector<double, N>>(reinterpret_cast<Bits<N>>(v) & ~(1ULL << 63));
}

/// Height vectors of N rows of a, from row i, against Width rows of b, from row j.
template <Distance Kind, int N, int Height, int Width>
inline void distance_tile(const Strided& a, const Strided& b, const Strided& target, Index i,
                          Index j) {
  const double* left = static_cast<const double*>(a.data) + i;
  const double* right = static_cast<const double*>(b.data) + j;
  Vector<double, N> sums[Width][Height] = {};
  for (Index k = 0; k < a.cols; ++k, left += a.col_stride, right += b.col_stride) {
#pragma GCC unroll 4
    for (int w = 0; w < Width; ++w) {
#pragma GCC unroll 4
      for (int h = 0; h < Height; ++h) {
        const auto gap = load<double, N>(left + Index{h} * N) - right[w];
        sums[w][h] += Kind == Distance::squared ? gap * gap : magnitude<N>(gap);
      }
    }
  }
  double* out = static_cast<double*>(target.data) + i + j * target.col_stride;
#pragma GCC unroll 4
  for (int w = 0; w < Width; ++w) {
#pragma GCC unroll 4
    for (int h = 0; h < Height; ++h) store(out + w * target.col_stride + Index{h} * N, sums[w][h]);
  }
}

template <Distance Kind>
void distances(const Strided& a, const Strided& b, const Strided& target) {
  constexpr int n = lanes<double>, height = vector_bytes == 64 ? 4 : 2, width = 4;
  constexpr Index panel = 64;  // Rows of b that stay in the cache.
  for (Index first = 0; first < b.rows; first += panel) {
    const Index end = lesser(first + panel, b.rows);
    Index i = 0;
    const auto sweep = [&]<int N, int Height>(Count<N>, Count<Height>) {
      for (; i + Index{N} * Height <= a.rows; i += Index{N} * Height) {
        Index j = first;
        for (; j + width <= end; j += width)
          distance_tile<Kind, N, Height, width>(a, b, target, i, j);
        for (; j < end; ++j) distance_tile<Kind, N, Height, 1>(a, b, target, i, j);
      }
    };
    sweep(Count<n>{}, Count<height>{});
    sweep(Count<n>{}, Count<1>{});
    sweep(Count<1>{}, Count<1>{});
  }
}

constexpr double inverse_factorial(int k) {
  double factorial = 1;
  for (int i = 2; i <= k; ++i) factorial *= i;
  return 1 / factorial;
}

/// Σₖ vᵏ/(First + k·Step)! up to Last!, by Horner's rule.
template <int First, int Step, int Last, class V>
inline V series(V v) {
  constexpr double coefficient = inverse_factorial(First);
  if constexpr (First == Last) {
    return V{} + coefficient;
  } else {
    return series<First + Step, Step, Last>(v) * v + coefficient;
  }
}

/// exp(v) = 2ᵏ·exp(r) with |r| ≤ ½·log 2, for v ≤ 0.
template <int N>
inline Vector<double, N> exponential(Vector<double, N> v) {
  constexpr double log2_high = 0x1.62e42feep-1, log2_low = 0x1.a39ef35793c76p-33;
  const auto shifted = v * 0x1.71547652b82fep0 + rounder;
  const auto k = shifted - rounder;
  const auto mantissa = series<0, 1, 13>((v - k * log2_high) - k * log2_low);
  const Bits<N> bits =
      reinterpret_cast<Bits<N>>(mantissa) + (reinterpret_cast<Bits<N>>(shifted) << 52);
  return reinterpret_cast<Vector<double, N>>(bits & ~(v < Pointwise::least_exponent));
}

/// cos 2πv = sin 2π(¼ − |v − round v|), whose argument is within ±π/2.
template <int N>
inline Vector<double, N> cosine_of_turns(Vector<double, N> v) {
  const auto angle = (0.25 - magnitude<N>(v - ((v + rounder) - rounder))) * 0x1.921fb54442d18p2;
  return angle * series<1, 2, 21>(-angle * angle);
}

template <class Function>
void map_columns(const Strided& values, Function function) {
  for (Index j = 0; j < values.cols; ++j) {
    double* column = static_cast<double*>(values.data) + j * values.col_stride;
    in_vectors<lanes<double>>(values.rows, [&]<int N>(Index i, Count<N> count) {
      store(column + i, function(load<double, N>(column + i), count));
    });
  }
}

void apply(const Strided& values, const Pointwise& given) {
  const Pointwise how = given;  // A copy cannot alias the values.
  switch (how.function) {
    case Pointwise::Function::exponential:
      return map_columns(values,
                         [&]<int N>(auto v, Count<N>) { return exponential<N>(v * how.scale); });
    case Pointwise::Function::cosine:
      return map_columns(
          values, [&]<int N>(auto v, Count<N>) { return cosine_of_turns<N>(v) * how.scale; });
    case Pointwise::Function::power:
      return map_columns(values, [&](auto v, auto) {
        const auto base = v * how.scale + how.offset;
        auto result = base;
        for (int power = 1; power < how.degree; ++power) result *= base;
        return result;
      });
  }
}

}  // namespace

void add_pairwise(Kernels& table) {
  table.distances = [](const Strided& a, const Strided& b, Distance kind, const Strided& target) {
    kind == Distance::squared ? distances<Distance::squared>(a, b, target)
                              : distances<Distance::absolute>(a, b, target);
  };
  table.apply = apply;
}

}  // namespace ridgeback::linalg::RIDGEBACK_SET
