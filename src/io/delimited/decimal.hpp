#pragma once

// The usual forms of numbers, correctly rounded, from cells whose ends are known.

#include <fast_float/fast_float.h>

#include <cstddef>
#include <string_view>

#include "io/delimited/vectors.hpp"

namespace ridgeback::io {

/// Reads a cell such as -12.5 or 1.234567890123456789e-05, of up to 19 significant digits. False
/// for any other form, which may still be a number. 32 bytes before the cell can be read.
template <class Vectors>
bool read_decimal(std::string_view cell, char mark, double& value) {
  const std::uint64_t is_negative = cell[0] == '-';  // As a number, to do without a branch.
  const char* last = cell.data() + cell.size();
  std::size_t count = cell.size() - is_negative;
  int exponent = 0;
  if (count > 4 && (last[-4] == 'e' || last[-4] == 'E')) {
    const unsigned tens = last[-2] - '0', units = last[-1] - '0';
    if (tens > 9 || units > 9 || (last[-3] != '+' && last[-3] != '-')) return false;
    exponent = static_cast<int>(10 * tens + units) * (last[-3] == '-' ? -1 : 1);
    last -= 4;
    count -= 4;
  }
  if (count - 1 >= 32) return false;
  const Digits digits = Vectors::digits(last, count, mark);
  if (!digits.is_valid) return false;
  if (count <= 16 && exponent == 0) {
    value = static_cast<double>(static_cast<std::int64_t>(digits.low)) /
            decimal_divisors[digits.low_mark][is_negative];
    return true;
  }
  const bool is_low = digits.low_mark < 16, is_high = digits.high_mark < 16;
  if ((is_low && is_high) || digits.high >= (is_low ? 10'000 : 1000)) return false;
  exponent -= static_cast<int>(is_low ? 15 - digits.low_mark : is_high ? 31 - digits.high_mark : 0);
  const std::uint64_t unit = is_low ? 1'000'000'000'000'000 : 10'000'000'000'000'000;
  // fast_float tests whether the digits are below 2^53, which is a coin toss for doubles written in
  // full. With three more zeros, those are always above it.
  const std::uint64_t whole = digits.high * unit + digits.low;
  const int is_short = whole < 10'000'000'000'000'000 ? 1 : 0;
  value = fast_float::integer_times_pow10(whole * (1 + 999 * is_short), exponent - 3 * is_short);
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) | is_negative << 63);
  return true;
}

}  // namespace ridgeback::io
