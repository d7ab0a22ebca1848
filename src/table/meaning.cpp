#include "table/meaning.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "table/dates.hpp"

namespace ridgeback::table {
namespace {

using Texts = std::initializer_list<std::string_view>;
using Kind = Meaning::Kind;

constexpr std::string_view no_break_space = "\u00a0", narrow_space = "\u202f", minus = "\u2212";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool take_prefix(std::string_view& text, Texts options) {
  const auto* found = std::ranges::find_if(options, [&](auto o) { return text.starts_with(o); });
  if (found != options.end()) text.remove_prefix(found->size());
  return found != options.end();
}

bool take_suffix(std::string_view& text, Texts options) {
  const auto* found = std::ranges::find_if(options, [&](auto o) { return text.ends_with(o); });
  if (found != options.end()) text.remove_suffix(found->size());
  return found != options.end();
}

/// A number without its sign and units, as digits with a point; empty unless it is well formed with
/// this decimal mark. Groups have three digits, or two as in India.
std::string without_groups(std::string_view text, char mark) {
  std::string digits;
  const auto take_digits = [&] {
    const std::size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
    digits += text.substr(0, count);
    text.remove_prefix(count);
    return count;
  };
  std::size_t group = take_digits();
  const bool may_group = group >= 1 && group <= 3 && digits[0] != '0';
  const Texts separators{mark == '.' ? "," : ".", " ", "'", "’", no_break_space, narrow_space};
  bool is_grouped = false;
  for (; may_group && take_prefix(text, separators); is_grouped = true) {
    group = take_digits();
    if (group != 2 && group != 3) return {};
  }
  if (is_grouped && group != 3) return {};
  if (take_prefix(text, {{&mark, 1}})) {
    digits += '.';
    take_digits();
  }
  return text.empty() || text[0] == 'e' || text[0] == 'E' ? digits.append(text) : std::string();
}

Meaning from_readings(Kind kind, Custom custom, std::optional<double> usual,
                      std::optional<double> other) {
  if (!usual && !other) return {};
  if (!usual) return {kind, *other, opposite(custom)};
  if (!other) return {kind, *usual, custom};
  const bool agree = std::bit_cast<std::uint64_t>(*usual) == std::bit_cast<std::uint64_t>(*other);
  return agree ? Meaning{kind, *usual} : Meaning{kind, *usual, custom, other};
}

Meaning formatted_number(std::string_view text) {
  // Accounts put a loss in brackets, but (1) is a footnote.
  bool is_negative = text.starts_with('(') && text.ends_with(')') &&
                     text.find_first_not_of("0123456789", 1) + 1 < text.size();
  if (is_negative) text = text.substr(1, text.size() - 2);
  const auto take_sign = [&] {
    if (!is_negative && !take_prefix(text, {"+"})) is_negative = take_prefix(text, {"-", minus});
  };
  if (text == "$-" || text == "$ -") return {Kind::number, 0};  // And show 0 as a dash.
  take_sign();
  const bool is_english = take_prefix(text, {"$", "£", "¥", "₹"});
  if (is_english || take_prefix(text, {"€"})) take_sign();
  const bool is_percent = take_suffix(text, {"%"});
  if (!is_percent) take_suffix(text, {"€", "$"});
  // Ledgers put the sign last, but 65- may be a range of ages.
  if (!is_negative && text.find_first_of(".,") != text.npos) is_negative = take_suffix(text, {"-"});
  text = unpadded(text);
  if (text.empty() || (!is_digit(text[0]) && text[0] != '.' && text[0] != ',')) return {};
  const auto read = [&](char mark) {
    return plain_number((is_negative ? "-" : "") + without_groups(text, mark) +
                        (is_percent ? "e-2" : ""));
  };
  const std::optional<double> with_point = read('.');
  return from_readings(Kind::number, Custom::point, with_point,
                       is_english && with_point ? std::nullopt : read(','));
}

}  // namespace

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
    const double value = plain ? *plain : formatted_number(text).cell;
    if (!std::isnan(value)) numbers_.push_back(value);
  }
}

bool Vocabulary::is_missing(double number) const {
  return std::ranges::count(numbers_, number) > 0;
}

bool Vocabulary::is_missing(std::string_view text) const {
  constexpr std::array<std::string_view, 16> usual{"NA",   "",    "NaN", "?",   "null", "NULL",
                                                   "#N/A", "N/A", "n/a", "nan", "NAN",  "Null",
                                                   "<NA>", "NaT", "\\N", ":"};
  return (text.size() <= 4 && std::ranges::find(usual, text) != usual.end()) ||
         (text.starts_with(": ") && are_flags(text.substr(2))) ||
         std::ranges::count(texts_, text) > 0;
}

Meaning Vocabulary::meaning_of(std::string_view text) const {
  text = unpadded(text);
  if (is_missing(text)) return {Kind::missing};
  if (text.size() <= 64 && text.starts_with('\xEF')) {
    if (const std::string narrow = narrowed(text); narrow != text) return meaning_of(narrow);
  }
  // Only a date starts with a letter, that of a month or a weekday.
  const bool is_word = text[0] >= 'A' && text[0] <= 'z' &&
                       std::string_view("adfjmnostw").find(char(text[0] | 0x20)) == text.npos;
  if (is_word || text.size() > 64 || std::ranges::none_of(text, is_digit)) return {};
  if (const DateReadings date = text.size() >= 6 ? read_date(text) : DateReadings();
      date.day_first || date.month_first) {
    const auto cell = [](std::optional<std::int64_t> time) {
      return time ? std::optional(date_cell(*time)) : std::nullopt;
    };
    Meaning meaning =
        from_readings(Kind::date, Custom::day_first, cell(date.day_first), cell(date.month_first));
    meaning.may_be_day = date.may_be_day;
    if (order_) meaning.follow(*order_);
    return meaning;
  }
  if (const std::optional<double> seconds = read_time(text))
    return {.kind = Kind::number, .cell = *seconds, .has_unit = true};
  Meaning meaning = formatted_number(text);
  if (meaning.kind == Kind::word) return meaning;
  meaning.has_unit = text.ends_with('%');
  meaning.is_plain = plain_number(text).has_value();
  if (mark_ || meaning.is_plain) meaning.follow(mark_.value_or(Custom::point));
  return is_missing(meaning.cell) ? Meaning{Kind::missing} : meaning;
}

std::string Vocabulary::level_named(std::string_view text) const {
  text = unpadded(text);
  if (is_missing(text)) return {};
  if (text.find(no_break_space) != text.npos)
    return level_named(boost::replace_all_copy(std::string(text), no_break_space, " "));
  if (text == "TRUE" || text == "True") return "true";
  if (text == "FALSE" || text == "False") return "false";
  if (text.starts_with('(') || text.starts_with('[')) return interval_named(text);
  std::string digits = mark_ == Custom::comma ? without_groups(text, ',') : std::string(text);
  const std::optional<double> number = plain_number(digits);
  // A double cannot tell long identifiers apart.
  if (!number || std::abs(*number) >= 0x1p53) return std::string(text);
  if (is_missing(*number)) return {};
  return is_spelled_as_code(digits) ? digits : level_of(*number);
}

/// pandas writes the ends of (0, 1] as 0.0 and 1.0 where the column has a gap.
std::string Vocabulary::interval_named(std::string_view text) const {
  const std::size_t comma = text.find(", ");
  if (comma == text.npos || (!text.ends_with(')') && !text.ends_with(']')))
    return std::string(text);
  const auto end_named = [&](std::string_view end) {
    const Meaning meaning = meaning_of(end);
    return is_blank(meaning.cell) || meaning.other ? std::string(end) : level_of(meaning.cell);
  };
  return text.front() + end_named(text.substr(1, comma - 1)) + ", " +
         end_named(text.substr(comma + 2, text.size() - comma - 3)) + text.back();
}

}  // namespace ridgeback::table
