#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/source.hpp"

namespace ridgeback::table {

/// A date's cell as days since 1970.
constexpr double days_of(double cell) { return double(milliseconds_of(cell)) / 86'400'000; }

/// Milliseconds since 1970, in UTC if the text has a zone. A date such as 01/02/2024 has a reading
/// for each order that gives a real date; any other has the same in both.
struct DateReadings {
  std::optional<std::int64_t> day_first;
  std::optional<std::int64_t> month_first;
  bool may_be_day = false;      ///< As Jan-20 may, which is read as a month.
  bool has_short_year = false;  ///< Of two digits, which are read as 1969 to 2068.
};

/// Reads 2024-01-31, 2024/1/31, 31.01.2024, 1/31/24, 31-Jan-24, "Jan 31, 2024" and their like, each
/// with an optional time and zone, and 20240131T120000. A period, such as 2024-01, Jan-24, 01/2024,
/// 2024Q1, 2024-W05 or 2024-01-01/2024-01-07, is its start.
[[nodiscard]] DateReadings read_date(std::string_view text);

/// The same for text that follows a pattern, which has strptime's %Y, %y, %m, %b, %d, %j, %a, %H,
/// %I, %p, %M, %S, %z and %s, and %f for a second's decimals.
[[nodiscard]] DateReadings read_date(std::string_view text, std::string_view pattern);
/// Whether it has a year or %s, and no other fields than those.
[[nodiscard]] bool is_date_pattern(std::string_view pattern);
/// The patterns that read this text as a whole date, with its numbers in one of the usual orders.
[[nodiscard]] std::vector<std::string> patterns_of(std::string_view text);

[[nodiscard]] int year_of(std::int64_t milliseconds);
/// Moves a date of 1969 to 2068 by whole centuries into the one from `first_year`.
[[nodiscard]] std::int64_t in_century(std::int64_t milliseconds, int first_year);
/// The start of the century in which these years of two digits lie together, with as much room
/// before them as after. Absent if they leave it open.
[[nodiscard]] std::optional<int> first_year_of(const std::bitset<100>& years);

/// The seconds in a time of day or a duration, such as 13:45, 1:45 PM and "2 days 01:45:30.5".
[[nodiscard]] std::optional<double> read_time(std::string_view text);
/// The same, also for "1h 30m", "90 min" and "PT1H30M".
[[nodiscard]] std::optional<double> read_duration(std::string_view text, bool minutes_first);

/// As in 2024-01-31 13:45:30, with as many decimals as it needs of 0, 3, 6 and 9.
[[nodiscard]] std::string time_text(std::int64_t milliseconds, int more_nanoseconds = 0);
/// The same without a time at midnight.
[[nodiscard]] std::string date_text(std::int64_t milliseconds, int more_nanoseconds = 0);

}  // namespace ridgeback::table
