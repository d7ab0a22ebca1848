#pragma once

#include <string>
#include <string_view>

namespace ridgeback::table {

/// UTF-8 text with its accents composed, as in Unicode's form NFC, but for the compatibility
/// ideographs. The core is built from header-only libraries, and none of those has this.
[[nodiscard]] std::string composed(std::string_view text);

/// The same with ASCII letters in lower case.
[[nodiscard]] std::string folded(std::string_view text);

}  // namespace ridgeback::table
