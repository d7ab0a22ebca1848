#pragma once

// Small steps over the text of a cell.

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace ridgeback::table {

using Texts = std::initializer_list<std::string_view>;

constexpr std::string_view no_break_space = "\u00a0", narrow_space = "\u202f";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Or a byte of a character beyond ASCII, such as ° and µ.
constexpr bool is_letter(char c) {
  return (c & 0x80) != 0 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/// Removes the first of the options that the text starts with, if any.
inline bool take_prefix(std::string_view& text, Texts options) {
  const auto* found = std::ranges::find_if(options, [&](auto o) { return text.starts_with(o); });
  if (found != options.end()) text.remove_prefix(found->size());
  return found != options.end();
}

inline bool take_suffix(std::string_view& text, Texts options) {
  const auto* found = std::ranges::find_if(options, [&](auto o) { return text.ends_with(o); });
  if (found != options.end()) text.remove_suffix(found->size());
  return found != options.end();
}

/// Whether the word is in a list that has a space before and after each of its own.
inline bool is_among(std::string_view word, std::string_view list) {
  for (std::size_t at = 0; !word.empty() && (at = list.find(word, at + 1)) != list.npos;) {
    if (list[at - 1] == ' ' && list.substr(at + word.size()).starts_with(' ')) return true;
  }
  return false;
}

}  // namespace ridgeback::table
