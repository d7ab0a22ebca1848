#pragma once

// The few operations on runs of bytes in which reading text spends its time, for any processor and
// for those with AVX2. Code above them is a template, written once.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string_view>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace ridgeback::io {

using Bits = std::uint64_t;  ///< One for each of 64 bytes, the first lowest.

/// Up to 16 characters that are digits, and at most one decimal mark.
struct Digits {
  std::uint64_t value;  ///< Without the mark.
  unsigned mark;        ///< Its place if the last character's is 15; 16 if there is none.
  bool is_valid;
};

struct PortableVectors {
  static Bits equal(const char* bytes, char wanted) {
    return high_bits(bytes, [&](Bits word) {
      word ^= ones * static_cast<unsigned char>(wanted);
      return ~(((word & ones * 0x7F) + ones * 0x7F) | word);
    });
  }
  static bool is_ascii(const char* bytes) { return high_bits(bytes, std::identity()) == 0; }

  /// Bit i is the parity of bits 0 to i.
  static Bits running_parity(Bits bits) {
    for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
    return bits;
  }

  /// Of the `count` characters before `last`, before which 16 can be read.
  static Digits digits(const char* last, unsigned count, char mark) {
    Digits result{0, 16, true};
    for (unsigned place = 16 - count; place < 16; ++place) {
      const char c = (last - 16)[place];
      if (c == mark && result.mark == 16) {
        result.mark = place;
      } else if (c >= '0' && c <= '9') {
        result.value = 10 * result.value + (c - '0');
      } else {
        return {};
      }
    }
    return result;
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr Bits ones = 0x0101010101010101;

  static Bits high_bits(const char* bytes, auto change) {
    Bits bits = 0;
    for (int at = 0; at < 64; at += 8) {
      Bits word = 0;
      std::memcpy(&word, bytes + at, 8);
      bits |= (change(word) & ones * 0x80) * 0x0002040810204081 >> 56 << at;
    }
    return bits;
  }
};

#ifdef __x86_64__
#define RIDGEBACK_AVX2 gnu::target("avx2,bmi,bmi2,popcnt,pclmul")

struct Avx2Vectors {
  [[RIDGEBACK_AVX2]] static Bits equal(const char* bytes, char wanted) {
    const __m256i all = _mm256_set1_epi8(wanted);
    const std::uint32_t low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(load_32(bytes), all));
    const std::uint32_t high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(load_32(bytes + 32), all));
    return Bits{high} << 32 | low;
  }
  [[RIDGEBACK_AVX2]] static bool is_ascii(const char* bytes) {
    return _mm256_movemask_epi8(_mm256_or_si256(load_32(bytes), load_32(bytes + 32))) == 0;
  }
  [[RIDGEBACK_AVX2]] static Bits running_parity(Bits bits) {
    return _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(bits), _mm_set1_epi8(-1), 0));
  }

  // No branch depends on the length or on where the mark is, as these vary from cell to cell.
  [[RIDGEBACK_AVX2]] static Digits digits(const char* last, unsigned count, char mark) {
    __m128i all = _mm_sub_epi8(load_16(last - 16), _mm_set1_epi8('0'));
    all = _mm_and_si128(all, load_16(keep_last.data() + count));
    const unsigned marks = _mm_movemask_epi8(_mm_cmpeq_epi8(all, _mm_set1_epi8(mark - '0')));
    const unsigned place = _tzcnt_u32(marks | 1 << 16);
    all = _mm_shuffle_epi8(all, load_16(close_gap[place].data()));
    const bool is_valid = _mm_movemask_epi8(_mm_adds_epu8(all, _mm_set1_epi8(127 - 9))) == 0;
    // Neighbours join into numbers of two digits, then four, then eight.
    all = _mm_maddubs_epi16(all, _mm_set1_epi16(1 << 8 | 10));
    all = _mm_madd_epi16(all, _mm_set1_epi32(1 << 16 | 100));
    all = _mm_madd_epi16(_mm_packus_epi32(all, all), _mm_set1_epi32(1 << 16 | 10'000));
    const std::uint64_t halves = _mm_cvtsi128_si64(all);
    return {(halves & 0xFFFFFFFF) * 100'000'000 + (halves >> 32), place, is_valid};
  }

 private:
  [[RIDGEBACK_AVX2]] static __m256i load_32(const void* bytes) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(bytes));
  }
  static __m128i load_16(const void* bytes) {
    return _mm_loadu_si128(static_cast<const __m128i*>(bytes));
  }

  alignas(32) static constexpr auto keep_last = [] {
    std::array<std::int8_t, 32> bytes{};
    std::fill(bytes.begin() + 16, bytes.end(), -1);
    return bytes;
  }();
  /// For each place of the mark, the shuffle that moves what precedes it one place on.
  alignas(16) static constexpr auto close_gap = [] {
    std::array<std::array<std::int8_t, 16>, 17> shuffles{};
    for (int mark = 0; mark <= 16; ++mark) {
      for (int at = 0; at < 16; ++at) shuffles[mark][at] = mark < 16 && at <= mark ? at - 1 : at;
    }
    return shuffles;
  }();
};

[[RIDGEBACK_AVX2, gnu::flatten]] auto with_avx2(const auto& work) { return work(Avx2Vectors()); }
#endif

/// Calls `work` with the best vectors that the processor and RIDGEBACK_SIMD allow, and compiles all
/// that it calls for them.
auto with_vectors(const auto& work) {
#ifdef __x86_64__
  static const bool has_avx2 = [] {
    const char* cap = std::getenv("RIDGEBACK_SIMD");
    return (cap == nullptr || cap != std::string_view("baseline")) &&
           __builtin_cpu_supports("x86-64-v3") && __builtin_cpu_supports("pclmul");
  }();
  if (has_avx2) return with_avx2(work);
#endif
  return work(PortableVectors());
}

}  // namespace ridgeback::io
