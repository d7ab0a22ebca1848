#include "table/near_levels.hpp"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include "report/text.hpp"
#include "table/meaning.hpp"

namespace ridgeback::table {
namespace {

constexpr std::size_t most_compared = 10'000;

// First bytes in UTF-8: of the combining accents, and of the Latin letters that have theirs built
// in.
bool starts_accent(unsigned char c) { return c == 0xCC; }
bool starts_accented_letter(unsigned char c) { return c >= 0xC3 && c <= 0xC5; }

/// Narrow, in lower case and without a final period; or a number by its value. If asked, each
/// accented letter is a "?".
std::string plain_form(std::string_view written, bool hides_accents) {
  constexpr std::size_t exact_digits = 15;
  const std::string narrow = narrowed(written);
  std::string_view level = unpadded(narrow);
  if (const auto number = plain_number(level); number && level.size() <= exact_digits)
    return level_of(*number);
  if (level.size() > 1 && level.ends_with('.')) level.remove_suffix(1);
  std::string form;
  for (std::size_t at = 0; at < level.size(); ++at) {
    const unsigned char c = level[at];
    if (hides_accents && (starts_accent(c) || starts_accented_letter(c))) {
      if (starts_accent(c) && !form.empty()) form.pop_back();
      form += '?';
      ++at;
    } else {
      form += static_cast<char>(c < 0x80 ? std::tolower(c) : c);
    }
  }
  return form;
}

}  // namespace

std::optional<std::string> note_on_near_levels(const Schema& schema) {
  const auto has_accent = [](const std::string& level) {
    return std::ranges::any_of(level, starts_accent);
  };
  for (const Column& column : schema.columns) {
    if (column.levels.size() > most_compared) continue;
    const bool hides_accents = std::ranges::any_of(column.levels, has_accent);
    std::unordered_map<std::string, std::string_view> firsts;
    for (const std::string& level : column.levels) {
      const auto [first, is_new] = firsts.emplace(plain_form(level, hides_accents), level);
      if (is_new) continue;
      return report::join(report::quote(first->second), " and ", report::quote(level), " in ",
                          report::quote(column.name),
                          " are two levels; if they are one, spell them alike");
    }
  }
  return std::nullopt;
}

}  // namespace ridgeback::table
