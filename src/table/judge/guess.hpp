#pragma once

// The way to read a column, from its words. Only the whole column tells "12 kg", "CHF 12.50" and
// "1.2M" from levels such as "3 or more", "Room 12" and "12A".

#include "table/cells/words.hpp"
#include "table/judge/survey.hpp"

namespace ridgeback::table {

struct Guess {
  enum class Kind {
    none,           ///< Its words stay words.
    unread,         ///< The same, though they are much like numbers.
    read,           ///< As `reading` says.
    marked,         ///< The same, and marks or flags are passed over.
    mixed,          ///< Measurements, but not on one scale.
    open_dates,     ///< Each of the `patterns` reads them.
    foreign_dates,  ///< They are dates that no pattern reads.
  };
  Kind kind = Kind::none;
  Reading reading;
  std::vector<Example> firsts;  ///< A word of each unit, in the order of the rows.
  std::vector<std::string> patterns;

  [[nodiscard]] bool reads() const { return kind == Kind::read || kind == Kind::marked; }
};

/// It completes the reading that the words have.
[[nodiscard]] Guess guess_reading(const Words& words, const Tally& tally);

}  // namespace ridgeback::table
