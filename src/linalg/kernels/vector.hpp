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

template <class T, int N>
inline T total(Vector<T, N> value) {
  if constexpr (N == 1) {
    return value[0];
  } else {
    Vector<T, N / 2> halves[2];
    __builtin_memcpy(halves, &value, sizeof value);
    return total<T, N / 2>(halves[0] + halves[1]);
  }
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
  for (; i + N <= size; i += N) step(i, Count<N>{});
  for (; i < size; ++i) step(i, Count<1>{});
}

/// Calls body with the matrix's data as a pointer to its own scalar type.
template <class Body>
inline auto with_data(const Strided& matrix, Body body) {
  return matrix.is_float ? body(static_cast<float*>(matrix.data))
                         : body(static_cast<double*>(matrix.data));
}

}  // namespace ridgeback::linalg::RIDGEBACK_SET
