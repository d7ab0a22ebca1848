#pragma once

#include <array>

#include "table/cells/meaning.hpp"

namespace ridgeback::table {

struct Example {
  Place place;
  std::string text;
};

/// Makes `first` this cell, unless it is an earlier one.
inline void keep_earlier(std::optional<Example>& first, Place place, std::string_view text) {
  if (!first || place < first->place) first = {place, std::string(text)};
}

/// What one column's text has shown.
struct Words {
  struct Entry {
    std::string text;
    /// A word; or a number or date that has two readings, or whose spelling may matter.
    Meaning meaning;
    bool keeps_spelling = false;  ///< If it turns out to be a level.
  };
  std::vector<Entry> entries;
  /// For each Custom, the first cell that follows it.
  std::array<std::optional<Example>, 4> customs;
  std::map<Trait, Example> traits;                         ///< The first cell with each.
  std::map<std::string, Example, std::less<>> currencies;  ///< The same for up to two signs.
  std::bitset<100> short_years;
  /// The range of the dates with a year in full, as days.
  double earliest = INFINITY, latest = -INFINITY;
  Index with_unit = 0;                     ///< Cells with that trait.
  std::pair<double, Place> largest_plain;  ///< By its size, among the numbers without it.
  Index measures = 0;  ///< Cells that became numbers at once, for all their letters.
  Reading reading;
  bool has_only_plain_integers = true;  ///< Among its numbers, and no missing value spelled out.
  /// It had too many different words to be a category, and further text is all entry 0.
  bool is_abandoned = false;

  [[nodiscard]] const std::optional<Example>& first(Custom custom) const {
    return customs[static_cast<int>(custom)];
  }
  /// Null if there is none.
  [[nodiscard]] const Example* first(Trait trait) const {
    const auto found = traits.find(trait);
    return found != traits.end() ? &found->second : nullptr;
  }

  /// Takes note of what a cell's text means, and of a cell that came as a value.
  void note(const Meaning& meaning, Place place, std::string_view text);
  void note(double cell, Place place);
  /// Takes in what other cells have shown.
  void add(const Words& found);
};

}  // namespace ridgeback::table
