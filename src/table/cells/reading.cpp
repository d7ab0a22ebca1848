#include "table/cells/reading.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "table/cells/dates.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::table {
namespace {

constexpr std::array<std::string_view, 9> kinds{
    "", "number", "amount", "decimal-point", "decimal-comma", "duration", "mm:ss", "date", "text"};
constexpr std::string_view from = " from ";

}  // namespace

std::optional<Reading> Reading::named(std::string_view how) {
  Reading reading{.is_given = true};
  const std::size_t at = how.rfind(from);
  if (const double year =
          at != how.npos ? plain_number(how.substr(at + from.size())).value_or(0) : 0;
      year != 0) {
    if (year < 1000 || year > 9000 || year != std::floor(year)) return {};
    reading.first_year = static_cast<int>(year);
    how = how.substr(0, at);
  }
  if (is_date_pattern(how)) reading.pattern = how;
  const auto* found = std::ranges::find(kinds, reading.pattern.empty() ? how : "date");
  if (found == kinds.end() || found == kinds.begin()) return {};
  reading.kind = Kind(found - kinds.begin());
  if (reading.first_year && reading.kind != Kind::date) return {};
  return reading;
}

void Reading::take(const Reading& given) {
  kind = given.kind;
  is_given = true;
  is_scaled |= is_number() && unit.value_or("").empty();
  pattern = given.pattern;
  if (given.first_year) first_year = given.first_year;
}

std::string Reading::how() const {
  std::string text =
      pattern.empty() ? std::string(kinds.at(static_cast<std::size_t>(kind))) : pattern;
  return first_year ? text.append(from) + std::to_string(*first_year) : text;
}

}  // namespace ridgeback::table
