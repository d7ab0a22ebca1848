#pragma once

// The usual forms of numbers, correctly rounded, from cells whose ends are known.

#include <fast_float/fast_float.h>

#include <array>
#include <cstddef>

#include "io/vectors.hpp"

namespace ridgeback::io {

/// Up to 16 characters after the sign, as in -12.345678. Either the digits and the power of ten are
/// exact doubles or the power is 1, so there is one rounding.
template <class Vectors>
bool read_short_decimal(const char* first, const char* last, char mark, double& value) {
  static constexpr auto divisors = [] {
    std::array<std::array<double, 2>, 17> table{};
    table[16] = {1, -1};
    double power = 1;
    for (int place = 15; place >= 0; --place, power *= 10) table[place] = {power, -power};
    return table;
  }();
  const std::size_t is_negative = *first == '-' ? 1 : 0;
  const std::size_t count = last - first - is_negative;
  if (count - 1 >= 16) return false;
  const Digits digits = Vectors::digits(last, count, mark);
  if (!digits.is_valid || (count == 1 && digits.mark < 16)) return false;
  value = static_cast<double>(static_cast<std::int64_t>(digits.value)) /
          divisors[digits.mark][is_negative];
  return true;
}

/// Up to 19 significant digits, and perhaps an exponent such as e-05: a double written in full.
template <class Vectors>
bool read_long_decimal(const char* first, const char* last, char mark, double& value) {
  const bool is_negative = *first == '-';
  first += is_negative ? 1 : 0;
  int exponent = 0;
  if (last - first > 5 && (last[-4] | ' ') == 'e') {
    const unsigned tens = last[-2] - '0', units = last[-1] - '0';
    if (tens > 9 || units > 9 || (last[-3] != '+' && last[-3] != '-')) return false;
    exponent = static_cast<int>(10 * tens + units) * (',' - last[-3]);  // It lies between + and -.
    last -= 4;
  }
  const std::ptrdiff_t count = last - first;
  if (count < 2 || count > 32) return false;
  const Digits low = Vectors::digits(last, std::min<std::ptrdiff_t>(count, 16), mark);
  const Digits high = Vectors::digits(last - 16, std::max<std::ptrdiff_t>(count - 16, 0), mark);
  const bool low_has_mark = low.mark < 16, high_has_mark = high.mark < 16;
  if (!low.is_valid || !high.is_valid || (low_has_mark && high_has_mark) ||
      high.value >= (low_has_mark ? 10'000 : 1000)) {
    return false;
  }
  exponent -= static_cast<int>(low_has_mark ? 15 - low.mark : high_has_mark ? 31 - high.mark : 0);
  const std::uint64_t unit = low_has_mark ? 1'000'000'000'000'000 : 10'000'000'000'000'000;
  const double size = fast_float::integer_times_pow10(high.value * unit + low.value, exponent);
  value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | Bits{is_negative} << 63);
  return true;
}

}  // namespace ridgeback::io
