// Times of day and durations; dates.hpp declares them.

#include "table/cells/affixes.hpp"
#include "table/cells/date_scanner.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/meaning.hpp"
#include "table/cells/unicode.hpp"

namespace ridgeback::table {
namespace {

using calendar::Scanner;

/// 0 for what is no unit of time. Months and years have no one length.
double seconds_in(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 8> units{{
      {" w wk wks week weeks ", 604800},
      {" d day days ", 86400},
      {" h hr hrs hour hours ", 3600},
      {" m min mins minute minutes ", 60},
      {" s sec secs second seconds ", 1},
      {" ms ", 1e-3},
      {" us µs μs ", 1e-6},
      {" ns ", 1e-9},
  }};
  for (const auto& [names, seconds] : units) {
    if (is_among(unit, names)) return seconds;
  }
  return 0;
}

}  // namespace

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

std::optional<double> read_duration(std::string_view text, bool minutes_first) {
  if (text.find(" day") != text.npos && text.find(':') != text.npos) return read_time(text);
  const double sign = take_prefix(text, {"-"}) ? -1 : 1;
  if (text.find(':') != text.npos) {
    Scanner clock{text};
    const std::optional<double> seconds = clock.seconds(false, minutes_first);
    return seconds && clock.rest.empty() ? std::optional(sign * *seconds) : std::nullopt;
  }
  // Only ISO 8601 writes single letters as capitals. Its M before the T is a month.
  const bool is_iso = take_prefix(text, {"P"});
  if (is_iso && text.substr(0, text.find('T')).find('M') != text.npos) return {};
  double total = 0, last = INFINITY;
  for (; !text.empty(); text = unpadded(text)) {
    if (is_iso) take_prefix(text, {"T"});
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    text = unpadded(text.substr(digits.size()));
    const std::size_t letters = std::ranges::find_if_not(text, is_letter) - text.begin();
    const std::string_view name = text.substr(0, is_iso ? 1 : letters);
    text.remove_prefix(name.size());
    double unit = seconds_in(is_iso || name.size() > 2 ? folded(name) : std::string(name));
    if (name.empty() && digits.size() == 2 && (last == 3600 || last == 60)) unit = last / 60;
    const std::optional<double> count = plain_number(digits);
    if (!count || unit == 0 || unit >= last) return {};
    total += *count * unit;
    last = unit;
    take_prefix(text, {",", ".", " and "});
  }
  return std::isinf(last) ? std::nullopt : std::optional(sign * total);
}

}  // namespace ridgeback::table
