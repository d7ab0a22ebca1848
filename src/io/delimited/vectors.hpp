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

/// Up to 32 characters, as the last 16 and those before them. Each part has digits and at most one
/// decimal mark, but not a mark alone.
struct Digits {
  std::uint64_t low, high;       ///< Without the mark.
  unsigned low_mark, high_mark;  ///< Its place if the last character's is 15; 16 if there is none.
  bool is_valid;
};

template <class T>
using Four = std::array<T, 4>;

/// By the place of the mark, and then for a positive and a negative number.
inline constexpr auto decimal_divisors = [] {
  std::array<std::array<double, 2>, 17> table{};
  table[16] = {1, -1};
  double power = 1;
  for (int place = 15; place >= 0; --place, power *= 10) table[place] = {power, -power};
  return table;
}();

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

  /// Of the `count` characters before `last`, before which 32 can be read.
  static Digits digits(const char* last, unsigned count, char mark) {
    const unsigned low_count = std::min(count, 16U);
    Digits result{0, 0, 16, 16};
    result.is_valid = read_part(last, low_count, mark, result.low, result.low_mark) &&
                      read_part(last - 16, count - low_count, mark, result.high, result.high_mark);
    return result;
  }

  static constexpr bool reads_four = false;

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr Bits ones = 0x0101010101010101;

  static bool read_part(const char* last, unsigned count, char mark, std::uint64_t& value,
                        unsigned& mark_place) {
    for (unsigned place = 16 - count; place < 16; ++place) {
      const char c = (last - 16)[place];
      if (c >= '0' && c <= '9') {
        value = 10 * value + (c - '0');
      } else if (c == mark && mark_place == 16 && count > 1) {
        mark_place = place;
      } else {
        return false;
      }
    }
    return true;
  }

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

  [[RIDGEBACK_AVX2]] static Digits digits(const char* last, unsigned count, char mark) {
    const unsigned low_count = std::min(count, 16U);
    Digits result{};
    const __m256i both = pair_of_digits(last, last - 16, low_count, count - low_count, mark,
                                        result.low_mark, result.high_mark);
    const __m256i eights = join(both, both);
    const auto sixteen = [](std::uint64_t two) {
      return (two & 0xFFFFFFFF) * 100'000'000 + (two >> 32);
    };
    result.low = sixteen(_mm256_extract_epi64(eights, 0));
    result.high = sixteen(_mm256_extract_epi64(eights, 2));
    result.is_valid = are_digits(both);
    return result;
  }

  static constexpr bool reads_four = true;

  /// False unless all four are numbers such as -12.345678, of up to 16 characters after the sign.
  /// Either the digits and the power of ten are exact doubles or the power is 1, so there is one
  /// rounding.
  [[RIDGEBACK_AVX2]] static bool read_four(const Four<std::string_view>& cells, char mark,
                                           Four<double>& values) {
    Four<std::size_t> is_negative, counts;
    std::size_t spread = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      is_negative[i] = *cells[i].data() == '-' ? 1 : 0;
      counts[i] = cells[i].size() - is_negative[i];
      spread |= counts[i] - 1;
    }
    if (spread >= 16) return false;
    Four<unsigned> places;
    const auto last = [&](int i) { return cells[i].data() + cells[i].size(); };
    const __m256i even =
        pair_of_digits(last(0), last(2), counts[0], counts[2], mark, places[0], places[2]);
    const __m256i odd =
        pair_of_digits(last(1), last(3), counts[1], counts[3], mark, places[1], places[3]);
    if (!are_digits(_mm256_max_epu8(even, odd))) return false;
    const __m256i halves =
        _mm256_permutevar8x32_epi32(join(even, odd), _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
    const __m256d sizes = _mm256_cvtepi32_pd(_mm256_castsi256_si128(halves)) * 1e8 +
                          _mm256_cvtepi32_pd(_mm256_extracti128_si256(halves, 1));
    const auto divisor = [&](int i) { return decimal_divisors[places[i]][is_negative[i]]; };
    _mm256_storeu_pd(values.data(),
                     sizes / _mm256_setr_pd(divisor(0), divisor(1), divisor(2), divisor(3)));
    return true;
  }

 private:
  [[RIDGEBACK_AVX2]] static __m256i load_32(const void* bytes) {
    return _mm256_loadu_si256(static_cast<const __m256i*>(bytes));
  }
  [[RIDGEBACK_AVX2]] static __m256i load_16s(const void* low, const void* high) {
    return _mm256_loadu2_m128i(static_cast<const __m128i*>(high), static_cast<const __m128i*>(low));
  }

  /// A digit a byte for two numbers, aligned at their ends and without their marks. No branch
  /// depends on the length or on where the mark is, as these vary from cell to cell.
  [[RIDGEBACK_AVX2]] static __m256i pair_of_digits(const char* last, const char* other_last,
                                                   std::size_t count, std::size_t other_count,
                                                   char mark, unsigned& place,
                                                   unsigned& other_place) {
    __m256i all = _mm256_sub_epi8(load_16s(last - 16, other_last - 16), _mm256_set1_epi8('0'));
    all &= load_16s(keep_last.data() + count, keep_last.data() + other_count);
    // A mark needs a digit beside it, or else it stays and is found to be no digit.
    const __m256i allowed = load_16s(may_mark[count].data(), may_mark[other_count].data());
    const unsigned marks =
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(all, _mm256_set1_epi8(mark - '0')) & allowed);
    place = _tzcnt_u32(marks | 1 << 16);
    other_place = _tzcnt_u32(marks >> 16 | 1 << 16);
    return _mm256_shuffle_epi8(all,
                               load_16s(close_gap[place].data(), close_gap[other_place].data()));
  }
  [[RIDGEBACK_AVX2]] static bool are_digits(__m256i all) {
    return _mm256_movemask_epi8(_mm256_adds_epu8(all, _mm256_set1_epi8(127 - 9))) == 0;
  }
  /// Neighbouring digits join into numbers of two digits, then four, then eight.
  [[RIDGEBACK_AVX2]] static __m256i join(__m256i even, __m256i odd) {
    const __m256i tens = _mm256_set1_epi16(1 << 8 | 10),
                  hundreds = _mm256_set1_epi32(1 << 16 | 100);
    even = _mm256_madd_epi16(_mm256_maddubs_epi16(even, tens), hundreds);
    odd = _mm256_madd_epi16(_mm256_maddubs_epi16(odd, tens), hundreds);
    return _mm256_madd_epi16(_mm256_packus_epi32(even, odd), _mm256_set1_epi32(1 << 16 | 10'000));
  }

  alignas(16) static constexpr auto may_mark = [] {
    std::array<std::array<std::int8_t, 16>, 17> masks{};
    for (int count = 2; count <= 16; ++count) masks[count].fill(-1);
    return masks;
  }();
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
