#include "table/cells/numerals.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "table/cells/affixes.hpp"
#include "table/cells/unicode.hpp"

namespace ridgeback::table {
namespace {

constexpr std::string_view minus = "\u2212";

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

/// The length of the currency sign at the start of the text: one of Unicode's category Sc.
std::size_t sign_length(std::string_view text) {
  const auto starts_between = [&](std::string_view low, std::string_view high) {
    return text.substr(0, low.size()) >= low && text.substr(0, low.size()) <= high;
  };
  if (starts_between("¢", "¥")) return 2;
  if (starts_between("\u20A0", "\u20CF")) return 3;
  const std::size_t size = text.size();
  take_prefix(text, {"$", "฿", "֏", "৳", "៛"});
  return size - text.size();
}

/// Where the digits that start at `at` end, with their groups, decimals and exponent.
std::size_t end_of_digits(std::string_view text, std::size_t at) {
  std::string_view rest = text.substr(at);
  const auto digits_in = [](std::string_view part) -> std::size_t {
    return std::ranges::find_if_not(part, is_digit) - part.begin();
  };
  for (rest.remove_prefix(digits_in(rest)); !rest.empty(); rest.remove_prefix(digits_in(rest))) {
    std::string_view next = rest;
    if (take_prefix(next, {".", ","})) {
      if (!next.empty() && is_letter(next[0]) && (next[0] | 0x20) != 'e') break;
    } else if (take_prefix(next, {"e+", "e-", "E+", "E-", "e", "E"})) {
      if (digits_in(next) == 0) break;
    } else if (!take_prefix(next, {" ", "'", "’", no_break_space, narrow_space}) ||
               digits_in(next) != 3) {
      break;
    }
    rest = next;
  }
  return text.size() - rest.size();
}

/// Takes one mark from the end of what follows a number.
bool take_mark(std::string_view& after) {
  constexpr std::size_t longest = 8;
  if (take_suffix(after, {"*", "#", "^", "!", "?", "@", "†", "‡", "§", "¶", "•"})) return true;
  if (after.ends_with(')') || after.ends_with(']')) {
    const std::size_t open = after.find_last_of("([");
    if (open == after.npos || after.size() - open > longest) return false;
    after = after.substr(0, open);
    return true;
  }
  // Raised digits and letters, unless they are a unit's power.
  std::string_view rest = after;
  const std::string_view last = after.substr(after.size() - std::min<std::size_t>(after.size(), 3));
  if (!take_suffix(rest, {"¹", "²", "³", "ª"}) &&
      ((last >= "\u2070" && last <= "\u207F") || (last >= "\u1D2C" && last <= "\u1D61")))
    rest.remove_suffix(last.size());
  if (rest.size() == after.size() || std::ranges::any_of(rest, is_letter)) return false;
  after = rest;
  return true;
}

int power_named(std::string_view word) {
  constexpr std::array<std::string_view, 4> names{
      " k thousand thousands tsd ", " m mm mn mln mio mill million millions ",
      " b bn bln mrd billion billions ", " tn trn trillion trillions "};
  if (word.ends_with('.')) word.remove_suffix(1);
  if (word == "T") return 12;  // A small t is a tonne.
  const std::string key = folded(word);
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (is_among(key, names[k])) return 3 * static_cast<int>(k + 1);
  }
  return 0;
}

}  // namespace

bool is_currency_sign(std::string_view text) {
  const std::size_t before = std::ranges::find_if_not(text, is_capital) - text.begin();
  const std::size_t sign = sign_length(text.substr(before));
  return sign > 0 && text.size() - sign <= 3 &&
         std::ranges::all_of(text.substr(before + sign), is_capital);
}

bool is_currency_code(std::string_view text) {
  constexpr std::string_view codes =
      " AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN "
      "BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP "
      "GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS "
      "KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR "
      "MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF "
      "SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS "
      "UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XOF XPF YER ZAR ZMW ZWG BWP ";
  return text.size() == 3 && is_among(text, codes);
}

bool is_dash(std::string_view text, std::string_view& rest) {
  const Texts dashes{"-", minus, "–", "—"};
  for (rest = text; take_prefix(rest, dashes) || take_suffix(rest, dashes);) rest = unpadded(rest);
  return rest.size() < text.size();
}

bool is_same_unit(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  if (!b.starts_with(a)) return false;
  b.remove_prefix(a.size());
  return b.empty() || (a.size() > 1 && (b == "s" || b == "es"));
}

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

std::optional<Numeral> Numeral::of(std::string_view text) {
  constexpr std::size_t longest_prefix = 8, longest_suffix = 16;
  std::size_t start = std::ranges::find_if(text, is_digit) - text.begin();
  if (start == text.size()) return {};
  const std::size_t end = end_of_digits(text, start);
  // The point of ".5" is the number's, and that of "Rs.5" is not.
  if (start > 0 && (text[start - 1] == '.' || text[start - 1] == ',') &&
      (start == 1 || !std::isalpha(static_cast<unsigned char>(text[start - 2]))))
    --start;
  Numeral numeral{.digits = text.substr(start, end - start)};
  if (numeral.digits.size() == text.size()) return numeral;
  std::string_view before = unpadded(text.substr(0, start)), after = unpadded(text.substr(end));
  numeral.tail = after;
  numeral.is_spaced = before.size() < start || end + after.size() < text.size();
  const auto take = [](std::string_view& side, Texts options) {
    const bool found = take_prefix(side, options) || take_suffix(side, options);
    side = unpadded(side);
    return found;
  };

  while (take(before, {"*", "†", "‡"})) numeral.is_marked = true;
  while (take_mark(after)) {
    numeral.is_marked = true;
    after = unpadded(after);
  }
  numeral.is_bound = take(before, {"<=", ">=", "<", ">", "≤", "≥", "~", "≈"}) || take(after, {"+"});
  const bool has_mark = numeral.digits.find_first_of(".,") != text.npos;
  if (!is_digit(numeral.digits.back())) take(after, {"-", "–"});  // As in 12.-, a whole amount.
  // Accounts put a loss in brackets, but (1) is a footnote. Ledgers put the sign last, but 65- may
  // be a range of ages.
  if (take(before, {"("})) {
    if (!take(after, {")"}) || (!has_mark && numeral.digits.size() + 2 == text.size())) return {};
    numeral.is_negative = true;
  } else if (!take(before, {"+"})) {
    numeral.is_negative = take(before, {"-", minus}) || (has_mark && take(after, {"-"}));
  }
  numeral.is_percent = take(after, {"%"});

  if (is_currency_sign(before)) std::swap(numeral.currency, before);
  // After the number, one capital before a sign is a magnitude, as in 5 M€.
  const std::size_t capitals = std::ranges::find_if_not(after, is_capital) - after.begin();
  for (std::size_t at = capitals == 1 ? 1 : 0; numeral.currency.empty() && at < after.size();
       ++at) {
    if (!is_currency_sign(after.substr(at))) continue;
    numeral.currency = after.substr(at);
    after = unpadded(after.substr(0, at));
  }
  numeral.prefix = before;
  numeral.suffix = after;
  const bool is_unit = after.empty() || is_letter(after[0]) || after.find_first_of("/'\"") == 0;
  // #DIV/0! is no zero.
  if (!is_unit || before.ends_with('/') || before.size() > longest_prefix ||
      after.size() > longest_suffix)
    return {};
  return numeral;
}

Numeral::Unit Numeral::unit(bool is_scaled) const {
  const std::string_view word = suffix.substr(0, suffix.find(' '));
  const int power = is_scaled && !word.empty() ? power_named(word) : 0;
  const std::string_view rest = power > 0 ? unpadded(suffix.substr(word.size())) : suffix;
  return {std::string(prefix).append(prefix.empty() || rest.empty() ? "" : " ").append(rest),
          power};
}

bool Numeral::may_have_sign() const {
  const auto is_sign = [](std::string_view affix) {
    return !affix.empty() && affix.size() <= 3 &&
           is_among(folded(affix), " cr dr cr. dr. ▲ △ ▼ ▽ ↑ ↓ ");
  };
  return is_sign(prefix) || is_sign(suffix);
}

bool Numeral::has_magnitude() const {
  return unit(true).power > 0 && (!currency.empty() || !is_among(suffix, " m mm b "));
}

Meaning Numeral::value(int power) const {
  if (is_percent) power -= 2;
  const auto read = [&](char mark) {
    return plain_number((is_negative ? "-" : "") + without_groups(digits, mark) +
                        (power != 0 ? "e" + std::to_string(power) : ""));
  };
  // Where these are the money, a comma before three digits groups thousands.
  const bool is_english = currency == "$" || currency == "£" || currency == "¥" ||
                          currency == "₹" ||
                          (currency.find('$') != currency.npos && digits.find(',') != digits.npos);
  const std::optional<double> with_point = read('.');
  Meaning meaning = Meaning::of_readings(Meaning::Kind::number, Custom::point, with_point,
                                         is_english && with_point ? std::nullopt : read(','));
  meaning.currency = currency;
  if (is_percent) meaning.add(Trait::has_unit);
  return meaning;
}

Meaning Numeral::value_in(const Reading& reading) const {
  // Earlier models took all of a tail such as "k€" or "kg*" as the unit.
  if (is_bare() || (prefix.empty() && !is_bound && tail == reading.unit)) return value();
  if (!reading.unit || (is_bound && !reading.is_number())) return {};
  const auto [name, power] = unit(reading.is_scaled);
  if (name.empty() || is_same_unit(name, *reading.unit)) return value(power);
  if (!reading.unit->empty() || !(is_flagged() || is_days(name))) return {};
  Meaning meaning = value();
  if (!is_days(name)) return meaning;
  meaning.cell *= 86400;
  if (meaning.other) *meaning.other *= 86400;
  return std::isfinite(meaning.cell) && std::isfinite(meaning.other.value_or(0)) ? meaning
                                                                                 : Meaning();
}

}  // namespace ridgeback::table
