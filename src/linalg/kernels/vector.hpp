#pragma once

// Vector types for the instruction set RIDGEBACK_SET that this translation unit is compiled for.

#include "linalg/kernels/kernels.hpp"

namespace ridgeback::linalg::RIDGEBACK_SET {

using Index = std::ptrdiff_t;

#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

template <class T>
constexpr int lanes = vector_bytes / sizeof(T);

template <class T, int N>
struct VectorOf {
  using Type [[gnu::vector_size(N * sizeof(T))]] = T;
};
template <class T, int N = lanes<T>>
using Vector = typename VectorOf<T, N>::Type;

/// N numbers from any address, converted to T.
template <class T, int N = lanes<T>, class Stored>
inline Vector<T, N> load(const Stored* address) {
  Vector<Stored, N> stored;
  __builtin_memcpy(&stored, address, sizeof stored);
  if constexpr (N == 4 && sizeof(T) > sizeof(Stored)) {
    // GCC splits a widening __builtin_convertvector in two; this form is one instruction.
    return Vector<T, N>{stored[0], stored[1], stored[2], stored[3]};
  } else {
    return __builtin_convertvector(stored, Vector<T, N>);
  }
}

template <class Stored, class V>
inline void store(Stored* address, V value) {
  const auto stored = __builtin_convertvector(value, Vector<Stored, sizeof(V) / sizeof(value[0])>);
  __builtin_memcpy(address, &stored, sizeof stored);
}

/// Adds the halves of a vector until Left lanes remain.
template <class T, int N, int Left>
inline Vector<T, Left> folded(Vector<T, N> v) {
  if constexpr (N == Left) {
    return v;
  } else if constexpr (N == 2) {
    return Vector<T, 1>{v[0] + v[1]};
  } else if constexpr (N == 4) {
    return folded<T, 2, Left>(__builtin_shufflevector(v, v, 0, 1) +
                              __builtin_shufflevector(v, v, 2, 3));
  } else if constexpr (N == 8) {
    return folded<T, 4, Left>(__builtin_shufflevector(v, v, 0, 1, 2, 3) +
                              __builtin_shufflevector(v, v, 4, 5, 6, 7));
  } else {
    return folded<T, 8, Left>(__builtin_shufflevector(v, v, 0, 1, 2, 3, 4, 5, 6, 7) +
                              __builtin_shufflevector(v, v, 8, 9, 10, 11, 12, 13, 14, 15));
  }
}

template <class T, int N>
inline T total(Vector<T, N> value) {
  return folded<T, N, 1>(value)[0];
}

inline Index lesser(Index a, Index b) { return a < b ? a : b; }

template <int N>
struct Count {
  static constexpr int value = N;
};

/// Calls step(i, Count<N>) along [0, size), and step(i, Count<1>) on what is left over.
template <int N, class Step>
[[gnu::always_inline]] inline void in_vectors(Index size, Step step) {
  Index i = 0;
#pragma GCC unroll 2
  for (; i + N <= size; i += N) step(i, Count<N>{});
  // Fewer than N remain; saying so keeps the compiler from vectorising them again.
  for (int left = 1; left < N && i < size; ++left, ++i) step(i, Count<1>{});
}

/// Calls body with the matrix's data as a pointer to its own scalar type.
template <class Body>
inline auto with_data(const Strided& matrix, Body body) {
  return matrix.is_float ? body(static_cast<float*>(matrix.data))
                         : body(static_cast<double*>(matrix.data));
}

}  // namespace ridgeback::linalg::RIDGEBACK_SET
