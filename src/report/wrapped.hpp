#pragma once

#include <string>
#include <string_view>

namespace ridgeback::report {

/// Printable lines, broken between words to fit `width` columns. The first starts with `first`, and
/// the others are indented as far.
std::string wrapped(const std::string& paragraph, std::string_view first, std::size_t width);

}  // namespace ridgeback::report
