#include "report/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>

namespace ridgeback::report {
namespace {

constexpr char32_t replacement = 0xfffd;

std::string formatted(double value, std::chars_format format, int decimals) {
  std::array<char, 400> buffer{};
  return {buffer.data(),
          std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format, decimals).ptr};
}

std::string without_trailing_zeros(std::string digits) {
  if (digits.find('.') == std::string::npos) return digits;
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.back() == '.') digits.pop_back();
  return digits;
}

/// Removes the first character from the text. A byte that starts none gives the replacement.
char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const std::size_t more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < more) return replacement;
  char32_t code = lead & (0x3fU >> more);
  for (const char byte : text.substr(0, more)) {
    if ((byte & 0xc0) != 0x80) return replacement;
    code = code << 6U | (byte & 0x3f);
  }
  text.remove_prefix(more);
  constexpr std::array<char32_t, 4> least{0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  return code < least[more] || code > 0x10ffff || surrogate ? replacement : code;
}

/// Controls, the marks that reorder the text after them, and what XML forbids.
bool is_unprintable(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069) || (code >= replacement && code <= 0xffff);
}

}  // namespace

std::string number(double value, int digits) {
  if (std::isnan(value)) return "–";
  if (std::isinf(value)) return value > 0 ? "∞" : "-∞";
  if (value == 0) return "0";
  const std::string scientific = formatted(value, std::chars_format::scientific, digits - 1);
  const std::size_t e = scientific.find('e');
  const int exponent = std::stoi(scientific.substr(e + 1));
  if (exponent < -4 || exponent >= std::max(7, digits)) {
    return join(without_trailing_zeros(scientific.substr(0, e)), "e", exponent);
  }
  return without_trailing_zeros(
      formatted(value, std::chars_format::fixed, std::max(0, digits - 1 - exponent)));
}

std::string percent(double share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  return number(100 * share, share > 0.99 ? 3 : share < 0.01 ? 1 : 2) + "%";
}

std::string general(double value, int digits) {
  return formatted(value, std::chars_format::general, digits);
}

std::string fixed(double value, int decimals) {
  return formatted(value, std::chars_format::fixed, decimals);
}

std::string r_squared(double value) { return value > -100 ? fixed(value, 4) : general(value, 4); }

std::string grouped(std::ptrdiff_t count) {
  std::string digits = std::to_string(count);
  const int sign = count < 0 ? 1 : 0;
  for (auto at = std::ssize(digits) - 3; at > sign; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string counted(std::ptrdiff_t count, std::string_view noun) {
  return join(grouped(count), " ", noun, count == 1 ? "" : "s");
}

std::string spelled(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view before = text;
    const char32_t code = take_character(text);
    const std::string_view bytes = before.substr(0, before.size() - text.size());
    const bool is_invisible =
        code == 0xa0 || code == 0xad || (code >= 0x200b && code <= 0x200f) || code == 0xfeff;
    std::array<char, 12> escape{};
    if (code == '\n' || code == '\r' || code == '\t') {
      shown += code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t";
    } else if (code == replacement && bytes != "\ufffd") {
      for (const unsigned char byte : bytes) {
        std::snprintf(escape.data(), escape.size(), "\\x%02x", byte);
        shown += escape.data();
      }
    } else if (code != replacement && (is_invisible || is_unprintable(code))) {
      std::snprintf(escape.data(), escape.size(), code < 0x100 ? "\\x%02x" : "\\u%04x",
                    unsigned{code});
      shown += escape.data();
    } else {
      shown += bytes;
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  std::string_view rest = text;
  for (int taken = 0; taken < 60 && !rest.empty(); ++taken) take_character(rest);
  return join("\"", spelled(text.substr(0, text.size() - rest.size())),
              rest.empty() ? "\"" : "…\"");
}

std::string listed(const std::vector<std::string>& items, std::size_t most) {
  const std::size_t shown = items.size() > most + 1 ? most : items.size();
  std::string text;
  for (std::size_t k = 0; k < shown; ++k)
    append(text, k == 0 ? "" : k + 1 == items.size() ? " and " : ", ", items[k]);
  if (shown < items.size()) append(text, " and ", grouped(std::ssize(items) - most), " more");
  return text;
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  constexpr std::size_t widest = 48;  // One very long name must not push every line apart.
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t k = 0; k < row.size(); ++k)
      widths[k] = std::clamp(columns(row[k]), widths[k], widest);
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t k = 0; k < row.size(); ++k) {
      const std::string gap(widths[k] - std::min(widths[k], columns(row[k])), ' ');
      append(text, "  ", k == 0 ? row[k] : gap, k == 0 ? gap : row[k]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string printable(std::string_view text, std::size_t most) {
  std::string clean;
  for (std::size_t taken = 0; !text.empty(); ++taken) {
    if (taken == most) return clean + "…";
    const std::string_view before = text;
    clean +=
        is_unprintable(take_character(text)) ? "�" : before.substr(0, before.size() - text.size());
  }
  return clean;
}

std::string escaped(std::string_view text) {
  std::string inert;
  for (const char byte : printable(text)) {
    if (std::string_view("<>&\"'").find(byte) == std::string_view::npos) {
      inert += byte;
    } else {
      append(inert, "&#", static_cast<int>(byte), ";");
    }
  }
  return inert;
}

std::size_t columns(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const char32_t code = take_character(text);
    if (code < 0x300 || code >= 0x370) width += code >= 0x2e80 && code != replacement ? 2 : 1;
  }
  return width;
}

}  // namespace ridgeback::report
