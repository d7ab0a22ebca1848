#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "io/delimited/scanned_text.hpp"
#include "io/header/header.hpp"
#include "io/input.hpp"
#include "io/open.hpp"

namespace ridgeback::io {

/// A place between records.
struct Boundary {
  std::size_t offset = 0;  ///< In the unpacked UTF-8 text.
  Index line = 1;
};

struct TextLayout {
  Dialect dialect;
  std::optional<char> decimal_mark;
  Header header;
  std::string header_text;    ///< As written, to know it if it comes again.
  Boundary data;              ///< Where the rows start.
  std::size_t row_bytes = 0;  ///< Of a usual row.
  Index last_line = OpenOptions::no_last_line;
};

/// Consumes none of the rows. Throws InvalidInput rather than guess.
[[nodiscard]] TextLayout detect_layout(Input& input, const OpenOptions& options);

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr std::size_t longest_row = 64 << 20;
/// For a row that starts on this line and has not ended with the file, or else at the limit.
[[noreturn]] void fail_endless_row(const std::string& file, Index line, bool file_has_ended);

[[noreturn]] void fail_long_cell(const std::string& file, Index line, Index column);
/// `text` starts on this line.
void require_utf8(std::string_view text, const std::string& file, Index line);

}  // namespace ridgeback::io
