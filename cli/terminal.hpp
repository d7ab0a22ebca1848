#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ridgeback/spec.hpp"

namespace ridgeback::cli {

/// Results go to standard output. Throws FileError if they cannot be written.
void print(std::string_view text);

/// Messages go to standard error, as "kind: message", with control characters escaped.
void tell(std::string_view kind, std::string_view message);

void tell_all(std::string_view kind, const std::vector<std::string>& messages);

/// The command as the library's caller: it names flags, tells notes and draws a progress bar.
[[nodiscard]] Caller caller();

}  // namespace ridgeback::cli
