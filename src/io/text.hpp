#pragma once

#include <string>
#include <string_view>

#include "report/text.hpp"

namespace ridgeback::io {

using report::counted;
using report::quote;
using report::spelled;

[[nodiscard]] std::string lower_case(std::string_view text);
/// How many bytes at the start are UTF-8.
[[nodiscard]] std::size_t utf8_prefix(std::string_view text);
[[nodiscard]] bool is_utf8(std::string_view text);
/// A code that is no character becomes U+FFFD.
void append_utf8(std::string& text, char32_t code);

}  // namespace ridgeback::io
