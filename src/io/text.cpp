#include "io/text.hpp"

#include <algorithm>
#include <bit>
#include <boost/nowide/utf/utf.hpp>
#include <cctype>
#include <cstdint>
#include <cstring>

namespace ridgeback::io {

namespace utf = boost::nowide::utf;
using Utf8 = utf::utf_traits<char>;

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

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
    const char* next = text.data() + at;
    const utf::code_point code = Utf8::decode(next, text.data() + text.size());
    if (code == utf::illegal || code == utf::incomplete) break;
    at = next - text.data();
  }
  return at;
}

bool is_utf8(std::string_view text) { return utf8_prefix(text) == text.size(); }

void append_utf8(std::string& text, char32_t code) {
  Utf8::encode(utf::is_valid_codepoint(code) ? code : 0xFFFD, std::back_inserter(text));
}

}  // namespace ridgeback::io
