#include "io/text.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>
#include <cstring>

namespace ridgeback::io {

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

// The well-formed sequences of the Unicode Standard's table 3-7.
std::size_t utf8_prefix(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    if (std::uint64_t word = 0; at + 8 <= text.size()) {
      std::memcpy(&word, text.data() + at, 8);
      const int ascii = std::countr_zero(word & 0x8080808080808080) / 8;
      if (ascii == 8) {
        at += 8;
        continue;
      }
      at += ascii;
    }
    const unsigned char lead = text[at];
    const std::size_t length = lead < 0x80 ? 1 : std::countl_one(lead);
    if ((lead >= 0x80 && lead < 0xC2) || lead > 0xF4 || at + length > text.size()) break;
    unsigned char lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned char highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (std::size_t i = 1; i < length; ++i, lowest = 0x80, highest = 0xBF) {
      const unsigned char next = text[at + i];
      if (next < lowest || next > highest) return at;
    }
    at += length;
  }
  return at;
}

bool is_utf8(std::string_view text) { return utf8_prefix(text) == text.size(); }

void append_utf8(std::string& text, char32_t code) {
  if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) code = 0xFFFD;
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((more > 0 ? 0xFF80 >> more : 0) | code >> 6 * more);
  for (int left = more - 1; left >= 0; --left)
    text += static_cast<char>(0x80 | (code >> 6 * left & 63));
}

}  // namespace ridgeback::io
