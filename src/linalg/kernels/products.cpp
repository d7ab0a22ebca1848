// Register-tiled products of operands that are already in cache. BLAS would pack them first, which
// costs as much as the product when one side is short.

#include "linalg/kernels/vector.hpp"

namespace ridgeback::linalg::RIDGEBACK_SET {
namespace {

constexpr int tile_vectors = 3;
constexpr int tile_cols = vector_bytes == 64 ? 8 : 4;
constexpr Index depth_step = 256;  // A strip of a this deep stays in the first-level cache.

/// One strip of rows times Cols columns, summed in registers.
template <int Cols, class T>
void product_tile(Index depth, const T* a, Index lda, const T* b, Index b_down, Index b_across,
                  T* c, Index ldc, bool add) {
  Vector<T> sums[Cols][tile_vectors] = {};
#pragma GCC unroll 4
  for (Index k = 0; k < depth; ++k, a += lda, b += b_down) {
    Vector<T> strip[tile_vectors];
#pragma GCC unroll 8
    for (int v = 0; v < tile_vectors; ++v) strip[v] = load<T>(a + v * lanes<T>);
#pragma GCC unroll 8
    for (int j = 0; j < Cols; ++j) {
#pragma GCC unroll 8
      for (int v = 0; v < tile_vectors; ++v) sums[j][v] += strip[v] * b[j * b_across];
    }
  }
#pragma GCC unroll 8
  for (int j = 0; j < Cols; ++j) {
#pragma GCC unroll 8
    for (int v = 0; v < tile_vectors; ++v) {
      T* place = c + j * ldc + v * lanes<T>;
      store(place, add ? load<T>(place) + sums[j][v] : sums[j][v]);
    }
  }
}

/// A strip of `height` rows times all `cols` columns, in tiles of Cols and then narrower ones.
template <int Cols, class T>
void product_strip(Index height, Index depth, Index cols, const T* a, Index lda, const T* b,
                   Index b_down, Index b_across, T* c, Index ldc, bool add) {
  constexpr int full = tile_vectors * lanes<T>;
  for (; cols >= Cols; cols -= Cols, b += Cols * b_across, c += Cols * ldc) {
    if (height == full) {
      product_tile<Cols>(depth, a, lda, b, b_down, b_across, c, ldc, add);
      continue;
    }
    T tile[Cols * full];
    product_tile<Cols>(depth, a, lda, b, b_down, b_across, tile, full, false);
    for (int j = 0; j < Cols; ++j) {
      for (Index i = 0; i < height; ++i) {
        c[j * ldc + i] = (add ? c[j * ldc + i] : 0) + tile[j * full + i];
      }
    }
  }
  if constexpr (Cols > 1) {
    product_strip<Cols / 2>(height, depth, cols, a, lda, b, b_down, b_across, c, ldc, add);
  }
}

template <class T>
void product_of(const Strided& a, const Strided& b, const Strided& c, bool add) {
  constexpr int full = tile_vectors * lanes<T>;
  alignas(64) T packed[full * depth_step];
  for (Index k = 0; k < a.cols; k += depth_step) {
    const Index depth = lesser(depth_step, a.cols - k);
    // The part of b in use stays in the second-level cache.
    const Index col_step = (Index{1} << 18) / (depth * sizeof(T)) / tile_cols * tile_cols;
    for (Index j = 0; j < c.cols; j += col_step) {
      const Index cols = lesser(col_step, c.cols - j);
      for (Index i = 0; i < c.rows; i += full) {
        const Index height = lesser(full, c.rows - i);
        const T* strip = static_cast<const T*>(a.data) + i + k * a.col_stride;
        Index lda = a.col_stride;
        if (height < full || (cols >= 32 && depth > 32) || lda * sizeof(T) % 512 == 0) {
          for (Index p = 0; p < depth; ++p) {
            if (height == full) {
              __builtin_memcpy(packed + p * full, strip + p * lda, full * sizeof(T));
            } else {
              for (Index r = 0; r < full; ++r) {
                packed[p * full + r] = r < height ? strip[p * lda + r] : 0;
              }
            }
          }
          strip = packed;
          lda = full;
        }
        product_strip<tile_cols>(
            height, depth, cols, strip, lda,
            static_cast<const T*>(b.data) + k * b.row_stride + j * b.col_stride, b.row_stride,
            b.col_stride, static_cast<T*>(c.data) + i + j * c.col_stride, c.col_stride,
            add || k > 0);
      }
    }
  }
}

/// The inner products of Down columns of a from i with Across columns of b from j. Past an edge
/// the last column is repeated, and its sums are dropped.
template <int Down, int Across, class T>
void inner_tile(const Strided& a, Index i, const Strided& b, Index j, const Strided& c, T sign,
                bool lower) {
  const T* left[Down];
  const T* right[Across];
  for (int p = 0; p < Down; ++p) {
    left[p] = static_cast<const T*>(a.data) + lesser(i + p, a.cols - 1) * a.col_stride;
  }
  for (int q = 0; q < Across; ++q) {
    right[q] = static_cast<const T*>(b.data) + lesser(j + q, b.cols - 1) * b.col_stride;
  }
  Vector<T> sums[Down][Across] = {};
  const Index whole = a.rows / lanes<T> * lanes<T>;
  for (Index k = 0; k < whole; k += lanes<T>) {
    Vector<T> held[Across];
#pragma GCC unroll 8
    for (int q = 0; q < Across; ++q) held[q] = load<T>(right[q] + k);
#pragma GCC unroll 8
    for (int p = 0; p < Down; ++p) {
      Vector<T> passing = load<T>(left[p] + k);
#ifdef __x86_64__
      asm("" : "+v"(passing));  // Load it once, not once for each product.
#endif
#pragma GCC unroll 8
      for (int q = 0; q < Across; ++q) sums[p][q] += passing * held[q];
    }
  }
  T totals[Down][Across];
#pragma GCC unroll 8
  for (int p = 0; p < Down; ++p) {
#pragma GCC unroll 8
    for (int q = 0; q < Across; ++q) totals[p][q] = total<T, lanes<T>>(sums[p][q]);
  }
  for (Index k = whole; k < a.rows; ++k) {
    for (int p = 0; p < Down; ++p) {
      for (int q = 0; q < Across; ++q) totals[p][q] += left[p][k] * right[q][k];
    }
  }
  T* corner = static_cast<T*>(c.data) + i * c.row_stride + j * c.col_stride;
  const bool inside = i + Down <= a.cols && j + Across <= b.cols && (!lower || i >= j + Across - 1);
#pragma GCC unroll 8
  for (int q = 0; q < Across; ++q) {
#pragma GCC unroll 8
    for (int p = 0; p < Down; ++p) {
      if (inside || (i + p < a.cols && j + q < b.cols && (!lower || i + p >= j + q))) {
        corner[p * c.row_stride + q * c.col_stride] += sign * totals[p][q];
      }
    }
  }
}

template <int Across, class T>
void inner_products_of(const Strided& a, const Strided& b, const Strided& c, T sign, bool lower) {
  for (Index j = 0; j < b.cols; j += Across) {
    Index i = lower ? j : 0;
    for (; a.cols - i > 5 || a.cols - i == 4; i += 4) {
      inner_tile<4, Across>(a, i, b, j, c, sign, lower);
    }
    for (; i < a.cols; i += 3) inner_tile<3, Across>(a, i, b, j, c, sign, lower);
  }
}

}  // namespace

void add_products(Kernels& table) {
  table.product = [](const Strided& a, const Strided& b, const Strided& c, bool add) {
    with_data(c, [&]<class T>(T*) { product_of<T>(a, b, c, add); });
  };
  table.inner_products = [](const Strided& a, const Strided& b, const Strided& c, double sign,
                            bool lower) {
    constexpr int across = vector_bytes == 64 ? 5 : 3;
    with_data(c, [&]<class T>(T*) {
      if (b.cols == 1) {
        inner_products_of<1, T>(a, b, c, sign, lower);
      } else {
        inner_products_of<across, T>(a, b, c, sign, lower);
      }
    });
  };
}

}  // namespace ridgeback::linalg::RIDGEBACK_SET
