#pragma once

// Numbers with letters after them: a unit, as in "12 kg", or Eurostat's flags, as in "12.3 p". Only
// the whole column tells those from levels such as "3 or more" and "12A".

#include "table/lexicon.hpp"
#include "table/survey.hpp"

namespace ridgeback::table {

/// A plural is the same unit, but "ms" is not "m".
[[nodiscard]] bool is_same_unit(std::string_view a, std::string_view b);

struct Measure {
  Meaning number;  ///< Days are in seconds, like any duration.
  std::string_view suffix;
  bool is_spaced = false;

  /// Whether it belongs among numbers in this unit. Those without one may be flagged, or be days.
  [[nodiscard]] bool suits(std::string_view unit) const;
};

/// It borrows the text.
[[nodiscard]] std::optional<Measure> measure_of(std::string_view text,
                                                const Vocabulary& vocabulary);

/// The unit that nearly all of these many words suit, if there is one.
[[nodiscard]] std::optional<std::string> prevailing_unit(const Words& words,
                                                         const Vocabulary& vocabulary);

/// What the suffixes in a column come to.
struct Suffixes {
  enum class Kind {
    none,  ///< Its words stay words.
    unit,
    flags,
    mixed,  ///< Measurements, but not on one scale.
  };
  Kind kind = Kind::none;
  std::string unit;
  std::vector<Example> firsts;  ///< For each different suffix, in the order of the rows.
};

[[nodiscard]] Suffixes suffixes_of(const Words& words, const Tally& tally,
                                   const Vocabulary& vocabulary);

}  // namespace ridgeback::table
