#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ridgeback::cli {

/// Results go to standard output. Throws FileError if they cannot be written.
void print(std::string_view text);

/// Messages go to standard error, as "kind: message", with control characters escaped.
void tell(std::string_view kind, std::string_view message);

/// Refuses to write a result over the file that it comes from.
void protect_input(const std::string& input, const std::string& output);

struct OutputFile {
  const char* flag;
  std::string name;  ///< Empty if it was not asked for.
};
/// The same for several. Each also needs a file of its own, which standard output is not.
void keep_apart(const std::vector<std::string>& inputs, const std::vector<OutputFile>& outputs);

}  // namespace ridgeback::cli
