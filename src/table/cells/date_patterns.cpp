// Dates that follow a pattern; dates.hpp declares them.

#include <utility>

#include "table/cells/affixes.hpp"
#include "table/cells/date_scanner.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::table {
namespace {

using namespace calendar;

struct Fields {
  std::optional<int> year;
  int month = 1, day = 1, day_of_year = 1, hour = 0;
  double seconds = 0;

  /// Returns whether the text starts with such a field.
  bool take(char field, Scanner& text) {
    int value = 0;
    const auto number = [&](int digits, int lowest, int highest) {
      const Scanner::Digits found = text.digits(digits);
      value = found.value;
      return found.count > 0 && value >= lowest && value <= highest;
    };
    const auto set = [&](int& target, bool is_good) {
      target = value;
      return is_good;
    };
    switch (field) {
      case 'Y':
      case 'y':
        year = text.year(field == 'Y' ? 4 : 2);
        return year && text.has_short_year == (field == 'y');
      case 'm':
        return set(month, number(2, 1, 12));
      case 'q':
        month = 3 * text.digits(1).value - 2;
        return month > 0 && month <= 10;
      case 'b':
      case 'B':
        return (month = text.name(months)) != 0;
      case 'a':
      case 'A':
        return text.name(weekdays) != 0;
      case 'd':
        return set(day, number(2, 1, 31));
      case 'j':
        return set(day_of_year, number(3, 1, 366));
      case 'H':
      case 'I':
        return set(hour, number(2, 0, 24));
      case 'p':
        hour %= 12;
        if (text.word("am")) return true;
        hour += 12;
        return text.word("pm");
      case 'M':
      case 'S': {
        const bool is_good = number(2, 0, 60);
        seconds += field == 'M' ? 60 * value : value;
        return is_good;
      }
      case 'f':
        seconds += text.fraction();
        return true;
      case 'z':
        seconds += text.zone();
        return true;
      case 's':
        year = 1970;
        seconds = plain_number(std::exchange(text.rest, {})).value_or(INFINITY);
        return std::abs(seconds) < 2.5e11;
      default:
        return text.one_of("%") != 0;
    }
  }
};

/// Two numbers are a period only if a letter says so, as in 2024m1 and 1Q24.
bool names_period(std::string_view pattern) {
  const auto has = [&](std::string_view part) { return pattern.find(part) != pattern.npos; };
  if (has("%q") && has("%Y")) return has("Q%q") || has("%qQ") || has("q%q") || has("%qq");
  if (has("%q")) {
    // Items and parts have codes such as Q1_10, so a short year is taken in its usual forms alone.
    std::string bare(pattern);
    std::erase_if(
        bare, [](char c) { return std::string_view(" '-/F").find(c) != std::string_view::npos; });
    if (has("FY")) bare.erase(bare.find('Y'), 1);
    return bare == "%qQ%y" || bare == "Q%q%y" || bare == "%yQ%q";
  }
  return has("%Y") && (has("%b") || has("m%m") || has("M%m"));
}

}  // namespace

bool is_date_pattern(std::string_view pattern) {
  bool has_year = false;
  for (std::size_t at = 0; (at = pattern.find('%', at)) != pattern.npos; at += 2) {
    const std::string_view field = pattern.substr(at + 1, 1);
    if (field.find_first_of("YymqbBaAdjHIpMSfzs%") != 0) return false;
    has_year |= field.find_first_of("Yys") == 0;
  }
  return has_year;
}

DateReadings read_date(std::string_view whole, std::string_view pattern) {
  Scanner text{whole};
  Fields fields;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == ' ') {
      text.skip(" ");
    } else if (pattern[at] == '%' ? !fields.take(pattern[++at], text)
                                  : text.one_of(pattern.substr(at, 1)) == 0) {
      return {};
    }
  }
  if (!text.rest.empty()) return {};
  const double seconds = 86400.0 * (fields.day_of_year - 1) + 3600.0 * fields.hour + fields.seconds;
  const auto time = moment(fields.year, fields.month, fields.day, milliseconds_in(seconds));
  return {time, time, false, text.has_short_year};
}

std::vector<std::string> patterns_of(std::string_view whole) {
  const bool has_half_day = whole.find("AM") != whole.npos || whole.find("PM") != whole.npos;
  std::vector<std::string> patterns;
  for (const std::string_view order : {"ymd", "dmy", "mdy", "ym", "my", "yq", "qy"}) {
    std::string fields(order);
    if (order.size() == 3) fields += has_half_day ? "IMSf" : "HMSf";
    std::string pattern;
    std::size_t next = 0;
    for (Scanner text{whole}; !text.rest.empty();) {
      const std::size_t digits = std::ranges::find_if_not(text.rest, is_digit) - text.rest.begin();
      const bool starts_word = pattern.empty() || !is_letter(text.rest.data()[-1]);
      if (next >= 5 && text.rest.size() >= 5 && text.rest.find_first_of("+-") == 0 &&
          text.rest.find_first_not_of("0123456789:", 1) == whole.npos) {
        text.zone();
        pattern += "%z";
      } else if (digits > 0 && next < fields.size()) {
        pattern += {'%', fields[next] == 'y' && digits == 4 ? 'Y' : fields[next]};
        text.rest.remove_prefix(digits);
        ++next;
      } else if (starts_word && next < order.size() && fields[next] == 'm' &&
                 text.name(months) != 0) {
        pattern += "%b";
        ++next;
      } else if (starts_word && text.name(weekdays) != 0) {
        pattern += "%a";
      } else if (next >= 5 && take_prefix(text.rest, {"AM", "PM"})) {
        pattern += "%p";
      } else {
        pattern.append(text.rest[0] == '%' ? 2 : 1, text.rest[0]);
        text.rest.remove_prefix(1);
      }
    }
    if (next >= order.size() && (order.size() == 3 || names_period(pattern)) &&
        read_date(whole, pattern).day_first)
      patterns.push_back(pattern);
  }
  return patterns;
}

}  // namespace ridgeback::table
