// Delimited text. The input is a byte for how it is read, one for what is done, and the file.

#include <algorithm>
#include <bit>
#include <cmath>

#include "readers.hpp"

namespace ridgeback::fuzz {
namespace {

io::OpenOptions options_for(unsigned choice) {
  io::OpenOptions options{.format = "csv"};
  if (const unsigned delimiter = choice & 7; delimiter >= 2)
    options.delimiter = ",;\t|: "[delimiter - 2];
  if ((choice & 24) == 8) options.has_header = true;
  if ((choice & 24) == 16) options.has_header = false;
  if ((choice & 96) == 32) options.decimal_mark = ',';
  if ((choice & 96) == 64) options.skipped_lines = 1;
  if (choice >= 128) options.expected_names = {"price"};
  return options;
}

/// The lines after the first, over and over until they make several pieces.
std::string lengthened(std::string_view text) {
  const std::string_view rows = text.substr(text.find('\n') + 1);
  std::string longer(text);
  while (rows.size() >= 256 && longer.size() < 600 << 10) longer += rows;
  return longer;
}

void check_numbers(const Content& read, const Content& as_text) {
  require(read.lines == as_text.lines, "reading numbers as text finds the same rows");
  for (std::size_t at = 0; at < read.cells.size(); ++at) {
    const auto number = std::bit_cast<double>(read.cells[at].bits);
    if (!read.cells[at].text.empty() || std::isnan(number)) continue;
    std::string text = as_text.cells[at].text;
    std::ranges::replace(text, read.decimal_mark, '.');
    char* end = nullptr;
    require(std::strtod(text.c_str(), &end) == number && end == text.data() + text.size(),
            "a number is what strtod makes of its text");
  }
}

}  // namespace

void test(std::string_view input) {
  io::OpenOptions options = options_for(take_byte(input));
  const unsigned choice = take_byte(input);
  const bool is_long = choice == 255;
  const std::string file = write("input", is_long ? lengthened(input) : input);
  const std::optional<Content> content = content_of(file, options);
  if (!content) return;
  if (choice % 4 == 3 && std::ranges::all_of(input, [](char c) { return c > 0; })) {
    // Text that is converted is cut into pieces by other code.
    io::OpenOptions converted = options;
    converted.encoding = "ascii";
    require(content_of(file, converted) == content, "a stream has the same cells as a file");
  } else if (choice % 4 == 2) {
    const std::optional<Content> as_text = content_of(file, options, true);
    require(as_text.has_value(), "what can be read can be read as text");
    check_numbers(*content, *as_text);
  }
  if (!is_long) use_table(file, options, choice);
}

}  // namespace ridgeback::fuzz
