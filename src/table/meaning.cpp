#include "table/meaning.hpp"

#include <algorithm>
#include <array>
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

std::string_view trimmed(std::string_view text) {
  if (!text.empty() && text.front() > ' ' && text.back() > ' ') return text;
  const Texts spaces{" ", "\t", "\r", "\n", {"\0", 1}, no_break_space, narrow_space};
  while (take_prefix(text, spaces) || take_suffix(text, spaces)) {
  }
  return text;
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
  text = trimmed(text);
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

Vocabulary::Vocabulary(std::vector<std::string> na, std::optional<char> decimal_mark,
                       std::optional<bool> day_first)
    : texts_(std::move(na)) {
  if (decimal_mark) mark_ = decimal_mark == ',' ? Custom::comma : Custom::point;
  if (day_first) order_ = *day_first ? Custom::day_first : Custom::month_first;
  for (std::string& text : texts_) {
    text = std::string(trimmed(text));
    const std::optional<double> plain = plain_number(text);
    const double value = plain ? *plain : formatted_number(text).cell;
    if (!std::isnan(value)) numbers_.push_back(value);
  }
}

bool Vocabulary::is_missing(double number) const {
  return std::ranges::count(numbers_, number) > 0;
}

bool Vocabulary::is_missing(std::string_view text) const {
  constexpr std::array<std::string_view, 15> usual{"NA",   "",     "NaN",  "?",   "null",
                                                   "NULL", "#N/A", "N/A",  "n/a", "nan",
                                                   "NAN",  "Null", "<NA>", "NaT", "\\N"};
  return (text.size() <= 4 && std::ranges::find(usual, text) != usual.end()) ||
         std::ranges::count(texts_, text) > 0;
}

Meaning Vocabulary::meaning_of(std::string_view text) const {
  text = trimmed(text);
  if (is_missing(text)) return {Kind::missing};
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
  text = trimmed(text);
  if (is_missing(text)) return {};
  if (text == "TRUE" || text == "True") return "true";
  if (text == "FALSE" || text == "False") return "false";
  // A double cannot tell long identifiers apart.
  const std::optional<double> number =
      plain_number(mark_ == Custom::comma ? without_groups(text, ',') : text);
  // Programs write an exponent with its sign, so 1E3 is a code.
  const std::size_t exponent = text.find_first_of("eE");
  const bool is_code = number && exponent != text.npos && is_digit(text[exponent + 1]);
  if (!number || is_code || std::abs(*number) >= 0x1p53) return std::string(text);
  return is_missing(*number) ? std::string() : level_of(*number);
}

}  // namespace ridgeback::table
