#include "terminal.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "progress.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/front_end.hpp"

namespace ridgeback::cli {

void print(std::string_view text) {
  clear_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    const std::string reason = std::generic_category().message(errno);
    throw FileError("cannot write standard output: ", reason);
  }
}

void tell(std::string_view kind, std::string_view message) {
  clear_progress();
  const std::size_t hint = message.find("\nhint: ");
  std::string text = fmt::format("{}: ", kind);
  // Indented lines show a place in a formula.
  std::string_view rest = message.substr(0, hint);
  for (std::size_t end = 0; (end = rest.find("\n  ")) != std::string_view::npos;
       rest.remove_prefix(end + 1))
    text += report::spelled(rest.substr(0, end)) + '\n';
  text += report::spelled(rest) + '\n';
  if (hint != std::string_view::npos) text += report::spelled(message.substr(hint + 1)) + '\n';
  std::fputs(text.c_str(), stderr);
}

void tell_all(std::string_view kind, const std::vector<std::string>& messages) {
  for (const std::string& message : messages) tell(kind, message);
}

Caller caller() {
  return {.names_flags = true, .progress = progress_bar(), .note = [](const std::string& message) {
            tell("note", message);
          }};
}

}  // namespace ridgeback::cli
