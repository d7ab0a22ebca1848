#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <optional>
#include <span>
#include <string_view>

namespace ridgeback::table::calendar {

namespace chrono = std::chrono;
using Time = chrono::sys_time<chrono::milliseconds>;

constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                  "may",       "june",     "july",     "august",
                                                  "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> weekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                   "friday", "saturday", "sunday"};

constexpr char lower(char c) { return static_cast<char>(c | 0x20); }

inline std::int64_t milliseconds_in(double seconds) {
  constexpr double rounding = 1e-7;  // Below a nanosecond.
  return static_cast<std::int64_t>(std::floor(seconds * 1000 + rounding));
}

/// Takes the parts of a date from the front of its text.
struct Scanner {
  struct Digits {
    int value = 0;
    int count = 0;
  };
  std::string_view rest;
  bool has_short_year = false;

  Digits digits(int most) {
    Digits found;
    for (; found.count < most && !rest.empty() && rest[0] >= '0' && rest[0] <= '9'; ++found.count) {
      found.value = 10 * found.value + (rest[0] - '0');
      rest.remove_prefix(1);
    }
    return found;
  }
  /// The next character if it is one of these, else 0.
  char one_of(std::string_view characters) {
    if (rest.empty() || std::ranges::count(characters, rest[0]) == 0) return 0;
    const char found = rest[0];
    rest.remove_prefix(1);
    return found;
  }
  void skip(std::string_view characters) {
    while (one_of(characters) != 0) {
    }
  }
  bool word(std::string_view wanted) {
    if (!std::ranges::equal(rest.substr(0, wanted.size()), wanted, {}, lower)) return false;
    rest.remove_prefix(wanted.size());
    return true;
  }
  /// The position from 1 of a name, whole or in three letters; 0 for none.
  int name(std::span<const std::string_view> names) {
    if (rest.empty() || rest[0] < 'A') return 0;
    for (std::size_t k = 0; k < names.size(); ++k) {
      if (word(names[k]) || (k == 8 && word("sept")) || word(names[k].substr(0, 3)))
        return static_cast<int>(k) + 1;
    }
    return 0;
  }

  double fraction() {
    const Digits found = digits(9);
    return found.value / std::pow(10, found.count);
  }
  /// As in 1st and 22nd.
  bool ordinal() { return word("st") || word("nd") || word("rd") || word("th"); }
  /// The seconds that take the time of a zone, if one follows, to UTC.
  double zone() {
    if (!word("utc") && !word("gmt")) one_of("Z");
    const char sign = one_of("+-");
    if (sign == 0) return 0;
    const int hours = digits(2).value;
    one_of(":");
    return (sign == '+' ? -60.0 : 60.0) * (60 * hours + digits(2).value);
  }

  /// Of two fields, the first is hours, unless the second has decimals or `minutes_first`.
  std::optional<double> seconds(bool is_compact, bool minutes_first = false) {
    const Digits hour = digits(is_compact ? 2 : 3);
    if (hour.count == 0 || (!is_compact && one_of(":") == 0)) return {};
    const Digits minute = digits(2);
    if (minute.count != 2 || minute.value > 59) return {};
    double second = 0;
    if (is_compact || one_of(":") != 0) {
      const Digits whole = digits(2);
      if (whole.count != 2 || whole.value > 60) return {};
      second = whole.value + (one_of(".,") != 0 ? fraction() : 0);
    } else if (one_of(".,") != 0 || minutes_first) {
      return 60.0 * hour.value + minute.value + fraction();
    }
    skip(" ");
    int hours = hour.value;
    if (const bool is_pm = word("pm"); is_pm || word("am")) hours = hours % 12 + (is_pm ? 12 : 0);
    return 3600.0 * hours + 60.0 * minute.value + second;
  }

  /// The milliseconds from midnight in UTC, if the rest is empty or a time with any zone.
  std::optional<std::int64_t> time_and_zone(bool is_compact) {
    if (rest.empty()) return 0;
    if (one_of("T ,_:") == 0) return {};
    skip(" ");
    std::optional<double> time = seconds(is_compact);
    if (!time) return {};
    skip(" ");
    *time += zone();
    return rest.empty() ? std::optional(milliseconds_in(*time)) : std::nullopt;
  }

  /// Two digits are 1969 to 2068, as in POSIX.
  std::optional<int> year(int most = 4) {
    const Digits found = digits(most);
    if (found.count == 4) return found.value;
    if (found.count != 2) return {};
    has_short_year = true;
    return found.value + (found.value < 69 ? 2000 : 1900);
  }
};

inline std::optional<std::int64_t> moment(std::optional<int> year, int month, int day,
                                          std::optional<std::int64_t> time) {
  if (!year || !time) return {};
  const chrono::year_month_day date{chrono::year(*year), chrono::month(month), chrono::day(day)};
  if (!date.ok()) return {};
  return Time(chrono::sys_days(date)).time_since_epoch().count() + *time;
}

}  // namespace ridgeback::table::calendar
