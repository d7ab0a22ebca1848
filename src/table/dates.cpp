#include "table/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <span>

namespace ridgeback::table {
namespace {

namespace chrono = std::chrono;
using Time = chrono::sys_time<chrono::milliseconds>;

constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                  "may",       "june",     "july",     "august",
                                                  "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> weekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                   "friday", "saturday", "sunday"};

constexpr char lower(char c) { return static_cast<char>(c | 0x20); }

/// Takes the parts of a date from the front of its text.
struct Scanner {
  struct Digits {
    int value = 0;
    int count = 0;
  };
  std::string_view rest;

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

  std::optional<double> seconds(bool is_compact) {
    const Digits hour = digits(is_compact ? 2 : 3);
    if (hour.count == 0 || (!is_compact && one_of(":") == 0)) return {};
    const Digits minute = digits(2);
    if (minute.count != 2 || minute.value > 59) return {};
    double second = 0;
    if (is_compact || one_of(":") != 0) {
      const Digits whole = digits(2);
      if (whole.count != 2 || whole.value > 60) return {};
      second = whole.value;
    }
    if (one_of(".,") != 0) {
      const Digits fraction = digits(9);
      second += fraction.value / std::pow(10, fraction.count);
    }
    skip(" ");
    int hours = hour.value;
    if (const bool is_pm = word("pm"); is_pm || word("am")) hours = hours % 12 + (is_pm ? 12 : 0);
    return 3600.0 * hours + 60.0 * minute.value + second;
  }

  /// The milliseconds from midnight in UTC, if the rest is empty or a time with any zone.
  std::optional<std::int64_t> time_and_zone(bool is_compact) {
    if (rest.empty()) return 0;
    if (one_of("T ,_") == 0) return {};
    skip(" ");
    std::optional<double> time = seconds(is_compact);
    if (!time) return {};
    skip(" ");
    if (!word("utc") && !word("gmt")) one_of("Z");
    if (const char sign = one_of("+-")) {
      const int hours = digits(2).value;
      one_of(":");
      *time += (sign == '+' ? -60.0 : 60.0) * (60 * hours + digits(2).value);
    }
    if (!rest.empty()) return {};
    constexpr double rounding = 1e-7;  // Below a nanosecond.
    return static_cast<std::int64_t>(std::floor(*time * 1000 + rounding));
  }

  /// Two digits are 1969 to 2068, as in POSIX.
  std::optional<int> year() {
    const Digits found = digits(4);
    if (found.count == 4) return found.value;
    if (found.count != 2) return {};
    return found.value + (found.value < 69 ? 2000 : 1900);
  }
};

std::optional<std::int64_t> moment(std::optional<int> year, int month, int day,
                                   std::optional<std::int64_t> time) {
  if (!year || !time) return {};
  const chrono::year_month_day date{chrono::year(*year), chrono::month(month), chrono::day(day)};
  if (!date.ok()) return {};
  return Time(chrono::sys_days(date)).time_since_epoch().count() + *time;
}

/// ISO's first week is the one with the 4th of January.
std::int64_t monday_of(int year, int week) {
  const chrono::sys_days fourth = chrono::year(year) / 1 / 4;
  const Time monday = fourth - (chrono::weekday(fourth) - chrono::Monday) + chrono::weeks(week - 1);
  return monday.time_since_epoch().count();
}

std::optional<std::int64_t> after_year(int year, Scanner& text) {
  const char separator = text.one_of("-/. ");
  if (text.one_of("W") != 0) {
    const auto [week, count] = text.digits(2);
    if (!text.rest.empty() || count != 2 || week < 1 || week > 53) return {};
    return monday_of(year, week);
  }
  if (text.one_of("Q") != 0) {
    const int quarter = text.digits(1).value;
    return text.rest.empty() && quarter > 0 ? moment(year, 3 * quarter - 2, 1, 0) : std::nullopt;
  }
  const bool names_month = separator == 0 && text.one_of("M") != 0;
  Scanner::Digits month = text.digits(2);
  if (month.count == 0) month = {text.name(months), 2};
  if (text.rest.empty()) {
    return (separator == '-' || names_month) && month.count == 2 ? moment(year, month.value, 1, 0)
                                                                 : std::nullopt;
  }
  if (separator == ' ' || (separator != 0 && text.one_of({&separator, 1}) == 0)) return {};
  const int day = text.digits(2).value;
  if (separator == 0 && !text.rest.starts_with('T')) return {};
  return moment(year, month.value, day, text.time_and_zone(separator == 0));
}

DateReadings in_both(std::optional<std::int64_t> time) { return {time, time}; }

/// "Jan 31, 2024", "January 2024", and "Jan-24" as spreadsheets show a month.
DateReadings after_month(int month, Scanner& text) {
  if (Scanner rest = text; (rest.word(" '") || rest.one_of("-/'") != 0) && rest.rest.size() == 2) {
    const std::optional<std::int64_t> time = moment(rest.year(), month, 1, 0);
    return {time, time, text.rest.find('\'') == std::string_view::npos};
  }
  text.skip(". -");
  const Scanner::Digits first = text.digits(4);
  if (first.count == 4) return in_both(moment(first.value, month, 1, text.time_and_zone(false)));
  text.skip(", -");
  const std::optional<int> year = text.year();
  return in_both(moment(year, month, first.value, text.time_and_zone(false)));
}

}  // namespace

DateReadings read_date(std::string_view whole) {
  if (whole.size() == 21 && whole[10] == '/' && read_date(whole.substr(11)).day_first)
    return read_date(whole.substr(0, 10));
  Scanner text{whole};
  if (text.name(weekdays) != 0) text.skip(", ");
  if (const int month = text.name(months)) return after_month(month, text);
  const Scanner::Digits first = text.digits(4);
  if (first.count == 4) return in_both(after_year(first.value, text));
  if (first.count == 0 || first.count == 3) return {};
  const char separator = text.one_of("-/. ");
  if (const int month = text.name(months)) {
    text.skip("-/. ,");
    const std::optional<int> year = text.year();
    return in_both(moment(year, month, first.value, text.time_and_zone(false)));
  }
  if (Scanner rest = text; separator == '/' && first.count == 2 && rest.rest.size() == 4) {
    if (const auto [year, count] = rest.digits(4); count == 4)
      return in_both(moment(year, first.value, 1, 0));
  }
  const Scanner::Digits second = text.digits(2);
  if (separator == 0 || separator == ' ' || text.one_of({&separator, 1}) == 0) return {};
  const std::size_t before = text.rest.size();
  const std::optional<int> year = text.year();
  // With a short year, 24-01-02 may as well start with it, and 1.2.10 is a version.
  const bool is_padded = first.count == 2 && second.count == 2;
  if (before - text.rest.size() == 2 && (separator == '-' || (separator == '.' && !is_padded)))
    return {};
  const std::optional<std::int64_t> time = text.time_and_zone(false);
  return {moment(year, second.value, first.value, time),
          moment(year, first.value, second.value, time)};
}

std::optional<double> read_time(std::string_view whole) {
  Scanner text{whole};
  double days = 0;
  if (whole.find(" day") != std::string_view::npos) {  // In -1 days +23:00, the time is positive.
    const double sign = text.one_of("-") != 0 ? -1 : 1;
    days = sign * text.digits(9).value;
    if (!text.word(" day")) return {};
    text.skip("s, +");
  }
  const std::optional<double> seconds = text.seconds(false);
  return seconds && text.rest.empty() ? std::optional(86400 * days + *seconds) : std::nullopt;
}

std::string time_text(std::int64_t milliseconds, int more_nanoseconds) {
  const Time time{chrono::milliseconds(milliseconds)};
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(midnight);
  const auto rest = static_cast<int>((time - midnight).count());
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02u %02d:%02d:%02d.%03d%06d",
                int(date.year()), unsigned(date.month()), unsigned(date.day()), rest / 3'600'000,
                rest / 60'000 % 60, rest / 1000 % 60, rest % 1000, more_nanoseconds);
  std::string_view needed = text.data();
  while (needed.ends_with("000")) needed.remove_suffix(3);
  return std::string(needed.substr(0, needed.size() - (needed.ends_with('.') ? 1 : 0)));
}

std::string date_text(std::int64_t milliseconds, int more_nanoseconds) {
  std::string text = time_text(milliseconds, more_nanoseconds);
  if (text.ends_with(" 00:00:00")) text.erase(text.find(' '));
  return text;
}

}  // namespace ridgeback::table
