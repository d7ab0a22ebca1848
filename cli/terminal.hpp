#pragma once

#include <string>
#include <string_view>

namespace ridgeback::cli {

/// Results go to standard output. Throws FileError if they cannot be written.
void print(std::string_view text);

/// Messages go to standard error, as "kind: message", with control characters escaped.
void tell(std::string_view kind, std::string_view message);

/// Refuses to write a result over the file that it comes from.
void protect_input(const std::string& input, const std::string& output);

/// Refuses a file that cannot be written, before the work whose result it is to take. An empty name
/// and "-" pass.
void require_writable(const std::string& output);

}  // namespace ridgeback::cli
