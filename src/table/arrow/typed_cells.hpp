#pragma once

// Cells for the values of formats that store numbers and times in binary.

#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstring>

#include "table/cells/dates.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::table {

/// Entry `at` of an array of T that need not be aligned.
template <class T>
T load(const void* array, Index at) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array) + at * Index{sizeof(T)}, sizeof(T));
  return value;
}

/// A piece of this many rows has about a megabyte of cells.
constexpr Index rows_a_piece(Index columns) { return 1 + (Index{1} << 17) / (columns + 1); }

/// Every NaN becomes the one for a missing value, since the others mean text or a date.
inline double number_cell(double value, Batch& batch) {
  if (std::isfinite(value)) [[likely]] {
    return value;
  }
  return std::isnan(value) ? missing_cell : batch.borrow(value > 0 ? "inf" : "-inf");
}

/// The value of IEEE 754's 16-bit format.
inline double from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : missing_cell;
  return bits >> 15 != 0 ? -size : size;
}

/// The cell of a float that is wanted as text: 0.1, and not the digits of its double.
inline double float_text_cell(float value, Batch& batch) {
  if (!std::isfinite(value)) return number_cell(value, batch);
  std::array<char, 32> text{};
  const std::string_view shortest(text.data(), std::to_chars(text.begin(), text.end(), value).ptr);
  return batch.keep(level_of(plain_number(shortest).value_or(value)));
}

/// A unit of time, as a fraction of milliseconds of which one part is 1.
struct TimeUnit {
  std::int64_t milliseconds = 1;
  std::int64_t parts = 1;

  [[nodiscard]] double seconds(double count) const {
    return count * static_cast<double>(milliseconds) / (1e3 * static_cast<double>(parts));
  }
  /// A date out of a cell's range is infinite, which is how databases store "never".
  [[nodiscard]] double date(std::int64_t since_1970, Batch& batch) const {
    const std::int64_t whole = since_1970 / parts - (since_1970 % parts < 0 ? 1 : 0);
    const std::int64_t most = date_bias / milliseconds;
    if (whole > -most && whole < most) return date_cell(whole * milliseconds);
    return batch.borrow(whole > 0 ? "inf" : "-inf");
  }
  /// The same as text, down to nanoseconds, as `write` has it.
  template <class Write>
  [[nodiscard]] double text(std::int64_t since_1970, Batch& batch, Write write) const {
    const double cell = date(since_1970, batch);
    if (!is_date(cell)) return cell;
    const auto rest = static_cast<double>((since_1970 % parts + parts) % parts);
    return batch.keep(write(milliseconds_of(cell), int(rest * 1e6 / static_cast<double>(parts))));
  }
};

}  // namespace ridgeback::table
