#pragma once

#include <array>

#include "table/meaning.hpp"
#include "table/roles.hpp"
#include "table/survey.hpp"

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
  Index with_unit = 0;  ///< Cells, and the first of them.
  std::optional<Example> first_with_unit;
  std::optional<Example> first_possible_day;  ///< See DateReadings.
  Index measures = 0;  ///< Cells that became numbers at once, for all their suffix.
  bool has_only_plain_integers = true;  ///< Among its numbers, and no missing value spelled out.
  /// It had too many different words to be a category, and further text is all entry 0.
  bool is_abandoned = false;

  [[nodiscard]] const std::optional<Example>& first(Custom custom) const {
    return customs[static_cast<int>(custom)];
  }
};

/// Gives text its meaning while the kinds of the columns are still unknown. Words are numbered,
/// column by column. Several threads may use it at once.
class Lexicon {
 public:
  /// Borrows the source.
  Lexicon(const Source& source, std::vector<Slot> slots, const CellOptions& options);
  ~Lexicon();
  Lexicon(const Lexicon&) = delete;
  Lexicon& operator=(const Lexicon&) = delete;

  /// Afterwards each cell is a number, a date, missing, or text that refers to its column's
  /// entries.
  void absorb(Batch& batch);

  /// Gives the column's entries that are numbers with a suffix the meaning of those numbers.
  void take_measures(Index slot, const Tally& tally);
  /// From now on, revise() gives the column's entries of numbers and dates their one value, and
  /// with `as_levels` turns its numbers and dates into words.
  void settle(Index slot, std::optional<Custom> mark, std::optional<Custom> order, bool as_levels);
  void revise(const Cells& cells);

  /// Not while another thread absorbs.
  [[nodiscard]] const Words& words(Index slot) const;
  [[nodiscard]] const Vocabulary& vocabulary() const { return vocabulary_; }

 private:
  struct Column;
  void absorb(Batch& batch, Index slot, std::vector<double>& known);
  /// Absent if the text has to have an entry. Adds to `found` what it shows.
  std::optional<double> value_of(std::string_view text, Place place, Index slot, Meaning& meaning,
                                 Words& found) const;
  /// With the column locked, as is the next.
  void take_in(Index slot, const Words& found);
  double enter(Index slot, std::string_view text, const Meaning& meaning);

  const Source& source_;
  std::vector<Slot> slots_;
  CellOptions options_;
  Vocabulary vocabulary_;
  std::vector<Column> columns_;
  std::vector<Index> settled_;
};

}  // namespace ridgeback::table
