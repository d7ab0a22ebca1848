#include "terminal.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "progress.hpp"
#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "store/atomic_file.hpp"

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

void protect_input(const std::string& input, const std::string& output) {
  std::error_code absent;
  if (std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, absent)) {
    throw InvalidInput("writing ", output, " would replace the input\nhint: choose another name");
  }
}

void keep_apart(const std::vector<std::string>& inputs, const std::vector<OutputFile>& outputs) {
  namespace fs = std::filesystem;
  std::vector<fs::path> taken;
  for (const auto& [flag, name] : outputs) {
    if (name.empty()) continue;
    if (name == "-") {
      throw InvalidInput(flag,
                         " needs a file's name, as standard output carries the summary\nhint: ",
                         "give it a file of its own");
    }
    for (const std::string& input : inputs) protect_input(input, name);
    store::require_writable(name);
    std::error_code absent;
    const fs::path place = fs::absolute(name).lexically_normal();
    for (const fs::path& other : taken) {
      if (place != other && !fs::equivalent(place, other, absent)) continue;
      throw InvalidInput(report::quote(name), " is named twice\nhint: give ", flag,
                         " a file of its own");
    }
    taken.push_back(place);
  }
}

}  // namespace ridgeback::cli
