#include "table/cells/meaning.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>

#include "table/cells/affixes.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/numerals.hpp"
#include "table/cells/unicode.hpp"

namespace ridgeback::table {
namespace {

using Kind = Meaning::Kind;

Meaning time_in(std::string_view text, const Reading& reading) {
  const std::optional<double> seconds =
      reading.is_duration() ? read_duration(text, reading.kind == Reading::Kind::minutes)
                            : read_time(text);
  if (!seconds) return {};
  Meaning meaning{Kind::number, *seconds};
  meaning.add(Trait::has_unit);
  if (reading.is_given || text.find_first_not_of("0123456789:") != text.npos) return meaning;
  const bool is_short = std::ranges::count(text, ':') == 1;
  meaning.add(is_short ? Trait::short_clock : Trait::long_clock);
  if (is_short ? *seconds >= 86400 : text[1] == ':') meaning.add(Trait::odd_clock);
  return meaning;
}

}  // namespace

Meaning Meaning::of_readings(Kind kind, Custom custom, std::optional<double> usual,
                             std::optional<double> other) {
  if (!usual && !other) return {};
  if (!usual) return {kind, *other, opposite(custom)};
  if (!other) return {kind, *usual, custom};
  const bool agree = std::bit_cast<std::uint64_t>(*usual) == std::bit_cast<std::uint64_t>(*other);
  return agree ? Meaning{kind, *usual} : Meaning{kind, *usual, custom, other};
}

std::string_view unpadded(std::string_view text) {
  if (!text.empty() && text.front() > ' ' && text.back() > ' ') return text;
  const Texts spaces{" ", "\t", "\r", "\n", {"\0", 1}, no_break_space, narrow_space};
  while (take_prefix(text, spaces) || take_suffix(text, spaces)) {
  }
  return text;
}

std::string narrowed(std::string_view text) {
  std::string narrow;
  while (!text.empty()) {
    const std::string_view three = text.substr(0, 3);
    if (three.size() == 3 && three >= "\uFF01" && three <= "\uFF5E") {
      narrow += static_cast<char>(' ' + ((three[1] & 1) << 6 | (three[2] & 0x3F)));
      text.remove_prefix(3);
    } else if (three == "\u3000" || text.starts_with("\u00A0")) {
      narrow += ' ';
      text.remove_prefix(three == "\u3000" ? 3 : 2);
    } else {
      narrow += text[0];
      text.remove_prefix(1);
    }
  }
  return narrow;
}

std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_number = error == std::errc() && end == text.data() + text.size();
  return is_number && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::string level_of(double cell) {
  if (is_date(cell)) return date_text(milliseconds_of(cell));
  std::array<char, 32> text{};
  char* const last = text.data() + text.size();
  const bool is_whole = std::abs(cell) < 1e18 && cell == std::floor(cell);
  return {text.data(), is_whole ? std::to_chars(text.data(), last, std::llround(cell)).ptr
                                : std::to_chars(text.data(), last, cell).ptr};
}

bool is_spelled_as_code(std::string_view number) {
  if (const std::size_t exponent = number.find_first_of("eE"); exponent != number.npos)
    return is_digit(number[exponent + 1]);
  if (number.size() > 1 && number[0] == '0' && is_digit(number[1])) return true;
  const std::size_t point = number.find('.');
  return point != number.npos && number.ends_with('0') && point + 2 < number.size();
}

std::tuple<bool, double, std::string> level_key(const std::string& level) {
  return {level.empty(), plain_number(level).value_or(INFINITY), level};
}

bool are_flags(std::string_view letters) {
  // Without "n", as "bn" is a billion.
  return !letters.empty() && letters.find_first_not_of("bcdefprsuz") == letters.npos &&
         std::ranges::adjacent_find(letters, std::greater_equal{}) == letters.end();
}

Vocabulary::Vocabulary(std::vector<std::string> na, std::optional<char> decimal_mark,
                       std::optional<bool> day_first)
    : texts_(std::move(na)) {
  if (decimal_mark) mark_ = decimal_mark == ',' ? Custom::comma : Custom::point;
  if (day_first) order_ = *day_first ? Custom::day_first : Custom::month_first;
  for (std::string& text : texts_) {
    text = std::string(unpadded(text));
    const std::optional<double> plain = plain_number(text);
    const std::optional<Numeral> numeral = Numeral::of(text);
    const double value = plain ? *plain : numeral ? numeral->value_in({}).cell : missing_cell;
    if (!std::isnan(value)) numbers_.push_back(value);
  }
}

bool Vocabulary::is_missing(double number) const {
  return std::ranges::count(numbers_, number) > 0;
}

bool Vocabulary::is_missing(std::string_view text, bool is_literal) const {
  if (text.empty() || std::ranges::count(texts_, text) > 0) return true;
  constexpr std::array<std::string_view, 15> usual{"NA",   "NaN",  "?",   "null", "NULL",
                                                   "#N/A", "N/A",  "n/a", "nan",  "NAN",
                                                   "Null", "<NA>", "NaT", "\\N",  ":"};
  return !is_literal && ((text.size() <= 4 && std::ranges::find(usual, text) != usual.end()) ||
                         (text.starts_with(": ") && are_flags(text.substr(2))));
}

Meaning Vocabulary::date_in(std::string_view text, const Reading& reading) const {
  DateReadings date = reading.pattern.empty() ? DateReadings() : read_date(text, reading.pattern);
  if (!date.day_first && text.size() >= 6) {
    date = read_date(text);
    // Beside a pattern, other dates count only where no order and no century is open.
    if (!reading.pattern.empty() && (date.day_first != date.month_first || date.has_short_year))
      return {};
  }
  const auto cell = [&](std::optional<std::int64_t> time) -> std::optional<double> {
    if (!time) return {};
    return date_cell(
        date.has_short_year && reading.first_year ? in_century(*time, *reading.first_year) : *time);
  };
  Meaning meaning = Meaning::of_readings(Kind::date, Custom::day_first, cell(date.day_first),
                                         cell(date.month_first));
  if (date.may_be_day) meaning.add(Trait::may_be_day);
  if (date.has_short_year) meaning.add(Trait::short_year);
  if (order_) meaning.follow(*order_);
  return meaning;
}

Meaning Vocabulary::meaning_of(std::string_view text) const {
  static const Reading any;
  return meaning_of(text, any);
}

Meaning Vocabulary::meaning_of(std::string_view text, const Reading& reading) const {
  text = unpadded(text);
  if (is_missing(text)) return {Kind::missing};
  if (text.size() > 64) return {};
  if (text.starts_with('\xEF')) {
    if (const std::string narrow = narrowed(text); narrow != text) {
      Meaning meaning = meaning_of(narrow, reading);
      meaning.currency = {};
      return meaning;
    }
  }
  if (std::ranges::none_of(text, is_digit)) {
    std::string_view rest;
    const bool is_zero =
        is_dash(text, rest) && (rest.empty() ? reading.kind == Reading::Kind::amount
                                             : is_currency_sign(rest) || rest == reading.unit);
    return is_zero ? Meaning{Kind::number, 0} : Meaning();
  }
  if (Meaning date = date_in(text, reading); date.kind == Kind::date) return date;
  if (Meaning time = time_in(text, reading); time.kind == Kind::number) return time;
  const std::optional<Numeral> numeral = Numeral::of(text);
  Meaning meaning = numeral ? numeral->value_in(reading) : Meaning();
  if (meaning.kind == Kind::word) return {};
  meaning.is_plain = plain_number(text).has_value();
  std::optional<Custom> mark = mark_;
  if (reading.kind == Reading::Kind::decimal_point) mark = Custom::point;
  if (reading.kind == Reading::Kind::decimal_comma) mark = Custom::comma;
  if (mark || meaning.is_plain) meaning.follow(mark.value_or(Custom::point));
  return is_missing(meaning.cell) ? Meaning{Kind::missing} : meaning;
}

std::string Vocabulary::level_named(std::string_view text, bool is_literal) const {
  text = unpadded(text);
  if (is_missing(text, is_literal)) return {};
  if (text.find(no_break_space) != text.npos)
    return level_named(boost::replace_all_copy(std::string(text), no_break_space, " "), is_literal);
  if (text == "TRUE" || text == "True") return "true";
  if (text == "FALSE" || text == "False") return "false";
  if (text.starts_with('(') || text.starts_with('[')) return interval_named(text);
  std::string digits = mark_ == Custom::comma ? without_groups(text, ',') : std::string(text);
  const std::optional<double> number = plain_number(digits);
  // A double cannot tell long identifiers apart.
  if (!number || std::abs(*number) >= 0x1p53) return composed(text);
  if (is_missing(*number)) return {};
  return is_spelled_as_code(digits) ? digits : level_of(*number);
}

/// pandas writes the ends of (0, 1] as 0.0 and 1.0 where the column has a gap.
std::string Vocabulary::interval_named(std::string_view text) const {
  const std::size_t comma = text.find(", ");
  if (comma == text.npos || (!text.ends_with(')') && !text.ends_with(']'))) return composed(text);
  const auto end_named = [&](std::string_view end) {
    const Meaning meaning = meaning_of(end);
    return is_blank(meaning.cell) || meaning.other ? std::string(end) : level_of(meaning.cell);
  };
  return text.front() + end_named(text.substr(1, comma - 1)) + ", " +
         end_named(text.substr(comma + 2, text.size() - comma - 3)) + text.back();
}

}  // namespace ridgeback::table
