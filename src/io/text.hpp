#pragma once

#include <string>
#include <string_view>

#include "report/text.hpp"

namespace ridgeback::io {

/// With control characters and invalid UTF-8 spelled as escapes, so a terminal only displays it.
[[nodiscard]] std::string printable(std::string_view text);

/// For a message: printable, in quotes, and cut short if long.
[[nodiscard]] std::string quote(std::string_view text);

/// One cell of CSV that a spreadsheet reads as text, never as a formula.
[[nodiscard]] std::string csv_cell(std::string_view text);

using report::counted;

[[nodiscard]] std::string lower_case(std::string_view text);
/// How many bytes at the start are UTF-8.
[[nodiscard]] std::size_t utf8_prefix(std::string_view text);
[[nodiscard]] bool is_utf8(std::string_view text);

}  // namespace ridgeback::io
