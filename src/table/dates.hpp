#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "table/source.hpp"

namespace ridgeback::table {

/// A date's cell as days since 1970.
constexpr double days_of(double cell) { return double(milliseconds_of(cell)) / 86'400'000; }

/// Milliseconds since 1970, in UTC if the text has a zone. A date such as 01/02/2024 has a reading
/// for each order that gives a real date; any other has the same in both.
struct DateReadings {
  std::optional<std::int64_t> day_first;
  std::optional<std::int64_t> month_first;
};

/// Reads 2024-01-31, 2024/1/31, 31.01.2024, 1/31/24, 31-Jan-24, "Jan 31, 2024", 2024-01, 2024Q1 and
/// their like, each with an optional time and zone, and 20240131T120000.
[[nodiscard]] DateReadings read_date(std::string_view text);

/// The seconds in a time of day or a duration, such as 13:45, 1:45:30.5 and 1:45 PM.
[[nodiscard]] std::optional<double> read_time(std::string_view text);

/// As in 2024-01-31, or 2024-01-31 13:45:30 if it is not midnight.
[[nodiscard]] std::string date_text(std::int64_t milliseconds);

}  // namespace ridgeback::table
