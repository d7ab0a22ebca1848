#include "linalg/byte_gram.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <string_view>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace ridgeback::linalg {
namespace bytes {

// A panel holds groups of 16 rows. A group holds, for each run of four columns, one vector with
// those four bytes of each row.
constexpr Index lanes = 16, vectors = 3, height = lanes * vectors, width = 8;
/// Sums of so many products stay within 32 bits, and a strip of rows in the second-level cache.
constexpr Index panel_columns = 4096;
using Tile = std::array<std::array<std::int32_t, height>, width>;

#ifdef __x86_64__
/// Σ (a + 128)·b, for `height` rows a and `width` rows b, since one factor has to be unsigned.
[[gnu::target("avx512f,avx512vnni")]] void multiply(const std::int32_t* a, const std::int32_t* b,
                                                    Index runs, Tile& tile) {
  // NOLINTBEGIN(portability-simd-intrinsics, modernize-avoid-c-arrays)
  __m512i sums[width][vectors] = {};
  const __m512i signs = _mm512_set1_epi32(static_cast<int>(0x80808080U));
  for (Index run = 0; run < runs; ++run) {
    __m512i left[vectors];
#pragma GCC unroll 3
    for (Index v = 0; v < vectors; ++v)
      left[v] = _mm512_xor_si512(_mm512_loadu_si512(a + (v * runs + run) * lanes), signs);
#pragma GCC unroll 8
    for (Index j = 0; j < width; ++j) {
      const __m512i right = _mm512_set1_epi32(b[run * lanes + j]);
#pragma GCC unroll 3
      for (Index v = 0; v < vectors; ++v)
        sums[j][v] = _mm512_dpbusd_epi32(sums[j][v], left[v], right);
    }
  }
#pragma GCC unroll 8
  for (Index j = 0; j < width; ++j) {
#pragma GCC unroll 3
    for (Index v = 0; v < vectors; ++v) _mm512_storeu_si512(&tile[j][v * lanes], sums[j][v]);
  }
  // NOLINTEND(portability-simd-intrinsics, modernize-avoid-c-arrays)
}
#else
void multiply(const std::int32_t*, const std::int32_t*, Index, Tile&) {}
#endif

}  // namespace bytes

bool multiplies_bytes() {
#ifdef __x86_64__
  const char* cap = std::getenv("RIDGEBACK_SIMD");
  return (cap == nullptr || std::string_view(cap) == "avx512") &&
         __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

Array byte_gram(const Backend& backend, Index rows, Index columns, const ByteRow& read) {
  using namespace bytes;
  const Index strips = (rows + height - 1) / height;
  Array gram = backend.zeros(rows, rows);
  const std::shared_ptr<void> memory = backend.allocate(strips * height * panel_columns);
  auto* panel = static_cast<std::int32_t*>(memory.get());
  std::vector<std::int32_t> totals(rows);
  Pass(backend, columns, panel_columns, 1).run([&](Range some, int) {
    const Index runs = (some.size + 3) / 4;
    const auto place_of = [&](Index row) {
      return panel + row / lanes * runs * lanes + row % lanes;
    };
    backend.for_each(strips, backend.workers(), [&](Index strip, int) {
      std::array<std::int8_t, panel_columns> line{};
      for (Index row = strip * height; row < (strip + 1) * height; ++row) {
        if (row < rows) {
          read(row, some, line.data());
          totals[row] = std::accumulate(line.begin(), line.end(), 0);
        }
        std::int32_t* to = place_of(row);
        for (Index run = 0; run < runs; ++run) std::memcpy(to + run * lanes, &line[4 * run], 4);
      }
    });
    // Long and short strips take turns, so that the workers' shares are even.
    backend.for_each(strips, backend.workers(), [&](Index task, int) {
      const Index top = (task % 2 == 0 ? task / 2 : strips - 1 - task / 2) * height;
      const Index end = std::min(top + height, rows);
      Tile tile;
      for (Index left = 0; left < end; left += width) {
        multiply(place_of(top), place_of(left), runs, tile);
        for (Index j = left; j < std::min(left + width, end); ++j) {
          double* column = doubles(gram) + j * gram.col_stride;
          for (Index i = std::max(top, j); i < end; ++i)
            column[i] += tile[j - left][i - top] - 128 * totals[j];
        }
      }
    });
  });
  return gram;
}

}  // namespace ridgeback::linalg
