#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "ridgeback/front_end.hpp"

/// Numbers and names as text, whatever the locale.
namespace ridgeback::report {

/// To `digits` significant digits, without trailing zeros: 0.00123, 45.6, 123456, 1.2e-7, ∞.
std::string number(double value, int digits = 3);
/// As printf's %g and %f.
std::string general(double value, int digits = 6);
std::string fixed(double value, int decimals);
/// "0.9132"; and one that is far below 0 as "-3.2e+49".
std::string r_squared(double value);
/// "12,345".
std::string grouped(std::ptrdiff_t count);
/// A share of 1: "0.4%", "37%", "99.8%".
std::string percent(double share);
/// "1 row", "12,345 rows".
std::string counted(std::ptrdiff_t count, std::string_view noun);

/// Valid UTF-8 without control characters, cut with an ellipsis after `most` characters.
std::string printable(std::string_view text, std::size_t most = std::string::npos);
/// "a", "a and b", "a, b and c"; after `most` items, "and 5 more".
std::string listed(const std::vector<std::string>& items, std::size_t most = 6);
/// Printable, and inert in HTML and XML, inside an element or a quoted attribute.
std::string escaped(std::string_view text);
/// The columns that printable text takes: accents take none and East Asian characters two.
std::size_t columns(std::string_view text);

/// Indented lines of aligned cells: the first column to the left, the others to the right.
std::string aligned(const std::vector<std::vector<std::string>>& rows);

inline void append_part(std::string& text, std::string_view part) { text += part; }
inline void append_part(std::string& text, std::floating_point auto part) { text += number(part); }
inline void append_part(std::string& text, std::integral auto part) {
  text += std::to_string(part);
}

/// Adds strings, whole numbers in full, and other numbers to three digits.
template <class... Parts>
void append(std::string& text, const Parts&... parts) {
  (append_part(text, parts), ...);
}

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  append(text, parts...);
  return text;
}

}  // namespace ridgeback::report
