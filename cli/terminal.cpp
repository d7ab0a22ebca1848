#include "terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    const std::string reason = std::generic_category().message(errno);
    throw FileError("cannot write standard output: ", reason);
  }
}

void tell(std::string_view kind, std::string_view message) {
  const std::size_t hint = message.find("\nhint: ");
  std::string text = fmt::format("{}: {}\n", kind, io::printable(message.substr(0, hint)));
  if (hint != std::string_view::npos) text += io::printable(message.substr(hint + 1)) + '\n';
  std::fputs(text.c_str(), stderr);
}

std::string aligned(const std::vector<std::vector<std::string>>& rows) {
  constexpr std::size_t widest = 48;  // One very long name must not push every line apart.
  const auto is_character_start = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::size_t length = std::ranges::count_if(row[column], is_character_start);
      widths[column] = std::clamp(length, widths[column], widest);
    }
  }
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format("  {:<{}}", row[0], widths[0]);
    for (std::size_t column = 1; column < row.size(); ++column) {
      text += fmt::format("  {:>{}}", row[column], widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

void protect_input(const std::string& input, const std::string& output) {
  std::error_code absent;
  if (std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, absent)) {
    throw InvalidInput("writing ", output, " would replace the input\nhint: choose another name");
  }
}

}  // namespace ridgeback::cli
