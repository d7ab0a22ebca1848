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

}  // namespace ridgeback::io
