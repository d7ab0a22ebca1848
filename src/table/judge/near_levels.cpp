#include "table/judge/near_levels.hpp"

#include <unordered_map>

#include "report/text.hpp"
#include "table/cells/meaning.hpp"
#include "table/cells/unicode.hpp"

namespace ridgeback::table {
namespace {

constexpr std::size_t most_compared = 10'000;

/// Narrow, in lower case and without a final period; or a number by its value.
std::string plain_form(std::string_view written) {
  constexpr std::size_t exact_digits = 15;
  const std::string narrow = narrowed(written);
  std::string_view level = unpadded(narrow);
  if (const auto number = plain_number(level); number && level.size() <= exact_digits)
    return level_of(*number);
  if (level.size() > 1 && level.ends_with('.')) level.remove_suffix(1);
  return folded(level);
}

}  // namespace

std::optional<std::string> note_on_near_levels(const Schema& schema) {
  for (const Column& column : schema.columns) {
    if (column.levels.size() > most_compared) continue;
    std::unordered_map<std::string, std::string_view> firsts;
    for (const std::string& level : column.levels) {
      const auto [first, is_new] = firsts.emplace(plain_form(level), level);
      if (is_new) continue;
      return report::join(report::quote(first->second), " and ", report::quote(level), " in ",
                          report::quote(column.name),
                          " are two levels; if they are one, spell them alike");
    }
  }
  return std::nullopt;
}

}  // namespace ridgeback::table
