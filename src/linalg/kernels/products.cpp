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

/// Memory to pull into the cache during a tile, a few bytes at each step.
struct Prefetch {
  const char* next;
  Index step;
};

/// The sums of four vectors' lanes.
template <class T>
inline Vector<T, 4> totals(const Vector<T> (&sums)[4]) {
  if constexpr (lanes<T> < 4) {
    return Vector<T, 4>{sums[0][0] + sums[0][1], sums[1][0] + sums[1][1], sums[2][0] + sums[2][1],
                        sums[3][0] + sums[3][1]};
  } else {
    Vector<T, 4> v[4];
#pragma GCC unroll 4
    for (int p = 0; p < 4; ++p) v[p] = folded<T, lanes<T>, 4>(sums[p]);
    const auto pairs = [](auto a, auto b) {
      return __builtin_shufflevector(a, b, 0, 4, 2, 6) + __builtin_shufflevector(a, b, 1, 5, 3, 7);
    };
    const auto ab = pairs(v[0], v[1]), cd = pairs(v[2], v[3]);
    return __builtin_shufflevector(ab, cd, 0, 1, 6, 7) +
           __builtin_shufflevector(ab, cd, 2, 3, 4, 5);
  }
}

/// The inner products of four columns of a from i with Across columns of b from j. Past a's edges
/// the nearest column is repeated, and those sums are dropped.
template <int Across, class T>
[[gnu::always_inline]] inline void inner_tile(const Strided& a, Index i, const Strided& b, Index j,
                                              const Strided& c, T sign, bool lower,
                                              Prefetch ahead) {
  const T* left[4];
  const T* right[Across];
  for (int p = 0; p < 4; ++p) {
    left[p] =
        static_cast<const T*>(a.data) + (i + p < 0 ? 0 : lesser(i + p, a.cols - 1)) * a.col_stride;
  }
  for (int q = 0; q < Across; ++q)
    right[q] = static_cast<const T*>(b.data) + (j + q) * b.col_stride;
  Vector<T> sums[Across][4] = {};
  const Index whole = a.rows / lanes<T> * lanes<T>;
  for (Index k = 0; k < whole; k += lanes<T>, ahead.next += ahead.step) {
    __builtin_prefetch(ahead.next, 0, 2);
    if (Across == 1) __builtin_prefetch(ahead.next + ahead.step / 2, 0, 2);
    Vector<T> held[Across];
#pragma GCC unroll 8
    for (int q = 0; q < Across; ++q) held[q] = load<T>(right[q] + k);
#pragma GCC unroll 8
    for (int p = 0; p < 4; ++p) {
      Vector<T> passing = load<T>(left[p] + k);
#ifdef __x86_64__
      asm("" : "+v"(passing));  // Load it once, not once for each product.
#endif
#pragma GCC unroll 8
      for (int q = 0; q < Across; ++q) sums[q][p] += passing * held[q];
    }
  }
  Vector<T, 4> columns[Across];
#pragma GCC unroll 8
  for (int q = 0; q < Across; ++q) columns[q] = totals<T>(sums[q]);
  for (Index k = whole; k < a.rows; ++k) {
    const Vector<T, 4> row{left[0][k], left[1][k], left[2][k], left[3][k]};
#pragma GCC unroll 8
    for (int q = 0; q < Across; ++q) columns[q] += row * right[q][k];
  }
#pragma GCC unroll 8
  for (int q = 0; q < Across; ++q) {
    T* place = static_cast<T*>(c.data) + i + (j + q) * c.col_stride;
    if (i + 4 <= a.cols && (!lower || i >= j + q)) {
      store(place, load<T, 4>(place) + sign * columns[q]);
      continue;
    }
    for (int p = 0; p < 4; ++p) {
      if (i + p < a.cols && (!lower || i + p >= j + q)) place[p] += sign * columns[q][p];
    }
  }
}

/// Calls tile(j, Count<N>) to cover the columns [first, end), in tiles of Across and then fewer.
template <int Across, class Tile>
[[gnu::always_inline]] inline void across_columns(Index first, Index end, Tile tile) {
  // A single column has too few sums to keep the pipeline full, so none is left over.
  for (; first + Across <= end && (Across <= 2 || first + Across + 1 != end); first += Across)
    tile(first, Count<Across>{});
  if constexpr (Across > 1) across_columns<Across - 1>(first, end, tile);
}

constexpr int inner_cols = vector_bytes == 64 ? 6 : 3;

template <class T>
void inner_products_of(const Strided a, const Strided b, const Strided c) {
  for (Index i = 0; i < a.cols; i += 4) {
    // Long columns are left to the processor, which sees them coming; short ones are fetched
    // several tiles ahead.
    const Index tile_bytes = 4 * a.col_stride * sizeof(T);
    const bool short_columns = tile_bytes <= 16384 && a.col_stride < 2 * a.rows;
    const char* here = static_cast<const char*>(a.data) + i / 4 * tile_bytes;
    const Prefetch ahead{here + (short_columns ? tile_bytes + 2048 : 0),
                         short_columns ? 4 * vector_bytes : 0};
    if (b.cols == 1) {
      inner_tile<1, T>(a, i, b, 0, c, 1, false, ahead);
      continue;
    }
    across_columns<inner_cols>(0, b.cols, [&]<int N>(Index j, Count<N>) {
      inner_tile<N, T>(a, i, b, j, c, 1, false, ahead);
    });
  }
}

template <class T>
void gram_of(const Strided& a, T sign, const Strided& c, const Strided& upcoming) {
  // The upcoming block is spread over the tiles: evenly if it is dense, else a column to each.
  const Index size = upcoming.is_float ? 4 : 8;
  const Index steps = a.rows / lanes<T> + 1;
  const Index tiles = a.cols * (a.cols + 4) / (8 * inner_cols) + 1;
  const bool dense = upcoming.row_stride != 1;
  const Index piece =
      dense ? upcoming.rows * upcoming.row_stride * size / tiles : upcoming.rows * size;
  const Index pieces = upcoming.data == nullptr ? 0 : dense ? tiles : upcoming.cols;
  const Index spacing = dense ? piece : upcoming.col_stride * size;
  Index done = 0;
  // A panel of columns stays in the first-level cache while the others pass it.
  constexpr Index panel = 12;
  // The partial tile goes at the top, where the triangle is narrow.
  for (Index first = 0; first < a.cols; first += panel) {
    for (Index i = first - (4 - a.cols % 4) % 4; i < a.cols; i += 4) {
      across_columns<inner_cols>(
          first, lesser(first + panel, i + 4), [&]<int N>(Index j, Count<N>) {
            Prefetch ahead{static_cast<const char*>(a.data), 0};
            if (done < pieces)
              ahead = {static_cast<const char*>(upcoming.data) + spacing * done++,
                       piece / steps + 1};
            inner_tile<N, T>(a, i, a, j, c, sign, true, ahead);
          });
    }
  }
}

/// Substitution from row `first` on, in strips of Vectors × N rows and then in narrower ones.
template <int Vectors, int N, class T>
void substitute_from(Index first, const Strided rows, const Strided lower) {
  for (; first + Vectors * N <= rows.rows; first += Vectors * N) {
    T* strip = static_cast<T*>(rows.data) + first;
    for (Index j = 0; j < lower.rows; ++j) {
      const T* line = static_cast<const T*>(lower.data) + j * lower.row_stride;
      Vector<T, N> left[Vectors];
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) left[v] = load<T, N>(strip + j * rows.col_stride + v * N);
      for (Index k = 0; k < j; ++k) {
#pragma GCC unroll 8
        for (int v = 0; v < Vectors; ++v)
          left[v] -= load<T, N>(strip + k * rows.col_stride + v * N) * line[k * lower.col_stride];
      }
      const T inverse = 1 / line[j * lower.col_stride];
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v)
        store(strip + j * rows.col_stride + v * N, left[v] * inverse);
    }
  }
  if constexpr (Vectors > 1) {
    substitute_from<Vectors / 2, N, T>(first, rows, lower);
  } else if constexpr (N > 1) {
    substitute_from<1, N / 2, T>(first, rows, lower);
  }
}

}  // namespace

void add_products(Kernels& table) {
  table.product = [](const Strided& a, const Strided& b, const Strided& c, bool add) {
    with_data(c, [&]<class T>(T*) { product_of<T>(a, b, c, add); });
  };
  table.inner_products = [](const Strided& a, const Strided& b, const Strided& c) {
    with_data(c, [&]<class T>(T*) { inner_products_of<T>(a, b, c); });
  };
  table.substitute = [](const Strided& rows, const Strided& lower) {
    with_data(rows, [&]<class T>(T*) { substitute_from<8, lanes<T>, T>(0, rows, lower); });
  };
  table.gram = [](const Strided& a, double sign, const Strided& c, const Strided& upcoming) {
    with_data(c, [&]<class T>(T*) { gram_of<T>(a, sign, c, upcoming); });
  };
}

}  // namespace ridgeback::linalg::RIDGEBACK_SET
