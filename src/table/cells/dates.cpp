#include "table/cells/dates.hpp"

#include <cstdio>

#include "table/cells/date_scanner.hpp"

namespace ridgeback::table {
namespace {

using namespace calendar;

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
    return {time, time, text.rest.find('\'') == std::string_view::npos, true};
  }
  text.skip(". -");
  const Scanner::Digits first = text.digits(4);
  if (first.count == 4) return in_both(moment(first.value, month, 1, text.time_and_zone(false)));
  text.ordinal();
  text.skip(", -");
  const std::optional<int> year = text.year();
  return in_both(moment(year, month, first.value, text.time_and_zone(false)));
}

DateReadings scan_date(Scanner& text) {
  if (text.one_of("Q") != 0) {
    const int quarter = text.digits(1).value;
    if (quarter == 0 || text.one_of(" -/") == 0 || text.rest.size() != 4) return {};
    const auto [year, count] = text.digits(4);
    return count == 4 ? in_both(moment(year, 3 * quarter - 2, 1, 0)) : DateReadings();
  }
  if (text.name(weekdays) != 0) text.skip(", ");
  if (const int month = text.name(months)) return after_month(month, text);
  const Scanner::Digits first = text.digits(4);
  if (first.count == 4) return in_both(after_year(first.value, text));
  if (first.count == 0 || first.count == 3) return {};
  if (text.ordinal() && text.rest.starts_with(" of ")) text.rest.remove_prefix(3);
  const char separator = text.one_of("-/. ");
  text.skip(separator == '.' && text.rest.size() > 1 && text.rest[1] >= 'A' ? " " : "");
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

}  // namespace

DateReadings read_date(std::string_view whole) {
  if (whole.size() == 21 && whole[10] == '/' && read_date(whole.substr(11)).day_first)
    return read_date(whole.substr(0, 10));
  Scanner text{whole};
  DateReadings date = scan_date(text);
  date.has_short_year |= text.has_short_year;
  return date;
}

int year_of(std::int64_t milliseconds) {
  const Time time{chrono::milliseconds(milliseconds)};
  return int(chrono::year_month_day(chrono::floor<chrono::days>(time)).year());
}

std::int64_t in_century(std::int64_t milliseconds, int first_year) {
  const int year = year_of(milliseconds);
  if (year < 1969 || year > 2068) return milliseconds;
  const auto day = chrono::floor<chrono::days>(Time(chrono::milliseconds(milliseconds)));
  const chrono::years shift(first_year + ((year - first_year) % 100 + 100) % 100 - year);
  const chrono::milliseconds moved = chrono::sys_days(chrono::year_month_day(day) + shift) - day;
  return milliseconds + moved.count();
}

std::optional<int> first_year_of(const std::bitset<100>& years) {
  // On the circle of a hundred years, the century starts in the widest gap.
  int widest = 0, second = 0, last = 0;
  for (int year = 0; year < 100; ++year) {
    if (!years[year]) continue;
    int gap = 1;
    while (!years[(year + gap) % 100]) ++gap;
    second = std::max(second, std::min(gap, widest));
    if (gap > widest) last = year;
    widest = std::max(widest, gap);
  }
  const int to_usual = (169 - last - 1) % 100 + 1;  // The usual century starts in 1969.
  const bool is_usual = to_usual <= widest;
  if (widest < 10 || (!is_usual && widest < 2 * second)) return {};
  const int first = (last + widest) % 100;
  // Years from 35 on are far more often past than to come.
  return (is_usual && first < 35 ? 2000 : 1900) + first - (widest - 1) / 2;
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
