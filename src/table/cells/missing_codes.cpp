#include "table/cells/missing_codes.hpp"

#include <algorithm>
#include <cmath>

#include "table/cells/dates.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::table {
namespace {

using Count = data::Extremes::Entry;

/// A code lies at least this many of the other values' ranges beyond them, unless more speaks for
/// it.
constexpr double far = 5;

std::string digits_of(double value) {
  std::string digits = level_of(std::abs(value));
  std::erase(digits, '.');
  return digits;
}

/// As 7, 88 and 998 are: all digits but the last are the same.
bool is_patterned(double value) {
  const std::string digits = digits_of(value);
  return digits.find_first_not_of(digits[0]) >= digits.size() - 1;
}

/// The largest integers and floats, and the fill values of gridded data.
bool is_limit(double value) {
  const double size = std::abs(value);
  if (size >= 1e20) {
    const double power = std::pow(10, std::round(std::log10(size)));
    return size >= 9.9e36 || std::abs(size / power - 1) < 1e-3;
  }
  const auto is_near = [&](double power) { return size >= power - 2 && size <= power; };
  return std::ranges::any_of(std::array{0x1p31, 0x1p32, 0x1p63, 0x1p64}, is_near) ||
         (value < 0 && is_near(0x1p15));
}

/// Whether the run of values at one end of a column, the farthest first, are codes. The others run
/// from `near` to `opposite`.
bool are_codes(std::span<const Count> run, double near, double opposite, bool are_dates) {
  const Count& last = run.back();
  const double gap = std::abs(last.value - near), range = std::abs(opposite - near);
  const auto is_code = [&](const Count& entry) { return looks_like_code(entry.value, are_dates); };
  if (std::ranges::none_of(run, is_code)) return false;
  if (are_dates || last.value > 0)
    return std::ranges::all_of(run, is_code) && gap > (are_dates ? far : 1e3) * range;
  // Surveys have several, as −7, −8 and −9.
  if (!std::ranges::all_of(
          run, [&](auto& entry) { return is_code(entry) || is_patterned(entry.value); }))
    return false;
  const bool repeats = run.size() > 1 || last.count > 1;
  if (gap > range) return repeats || last.value < -9;
  // Where nothing else is negative, so round a loss would be too much of a coincidence.
  if (near < 0) return false;
  if (last.value == std::floor(last.value)) return last.value <= -77;
  return run.size() == 1 && (2 * gap > range || (repeats && last.value <= -99));
}

}  // namespace

bool looks_like_code(double value, bool is_date) {
  if (is_date) {
    const int year = year_of(std::llround(value * 86'400'000));
    return year >= 2099 || year <= 1900 || value == 0;
  }
  if (value > -9 && value < 0x1p31 - 2) return false;
  if (is_limit(value)) return true;
  const std::string digits = digits_of(value);
  const std::size_t same = std::min(digits.find_first_not_of(digits[0]), digits.size());
  return value < 0 &&
         (digits[0] == '9' ? same >= 3 || same + 1 >= std::max<std::size_t>(digits.size(), 3) ||
                                 same == digits.size()
                           : same >= 3 && same == digits.size());
}

std::vector<double> missing_codes(const data::Extremes& values, Index count, bool are_dates) {
  constexpr Index fewest_others = 5;
  const std::vector<Count> low = values.lowest(), high = values.highest();
  std::vector<double> codes;
  // The most that can be taken from both ends, as one code's distance would hide another's.
  for (std::size_t a = 0; a < low.size(); ++a) {
    for (std::size_t b = 0; b < high.size() && low[a].value < high[b].value; ++b) {
      const auto below = std::span(low).first(a), above = std::span(high).first(b);
      if (a + b <= codes.size() ||
          (a > 0 && !are_codes(below, low[a].value, high[b].value, are_dates)) ||
          (b > 0 && !are_codes(above, high[b].value, low[a].value, are_dates)))
        continue;
      std::vector<double> found;
      Index others = count;
      for (const auto run : {below, above}) {
        for (const Count& entry : run) {
          found.push_back(entry.value);
          others -= entry.count;
        }
      }
      if (others >= fewest_others) codes = found;
    }
  }
  return codes;
}

bool is_new_code(double value, const Column& column) {
  const bool is_date = column.kind == Column::Kind::date;
  const double gap = std::max(column.lowest - value, value - column.highest);
  // A forecast may go far, but hardly for a thousand years.
  return gap > (is_date ? 365'000 : far * (column.highest - column.lowest)) &&
         (is_date || std::abs(value) > 99) && looks_like_code(value, is_date);
}

}  // namespace ridgeback::table
