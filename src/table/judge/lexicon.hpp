#pragma once

#include <set>

#include "table/cells/words.hpp"
#include "table/judge/survey.hpp"
#include "table/roles.hpp"

namespace ridgeback::table {

/// Gives text its meaning while the kinds of the columns are still unknown. Words are numbered,
/// column by column. Several threads may use it at once.
class Lexicon {
 public:
  /// Borrows the source.
  Lexicon(const Source& source, const Roles& roles, const CellOptions& options);
  ~Lexicon();
  Lexicon(const Lexicon&) = delete;
  Lexicon& operator=(const Lexicon&) = delete;

  /// Afterwards each cell is a number, a date, missing, or text that refers to its column's
  /// entries.
  void absorb(Batch& batch);
  /// Once every row has been absorbed, so that those that are read again show nothing more.
  void close() { is_closed_ = true; }

  /// Gives the column's words the meaning that they have when it is read in this way.
  void adopt(Index slot, Reading reading, const Tally& tally);
  /// From now on, revise() moves the column's dates to this century, or blanks these codes.
  void set_century(Index slot, int first_year);
  void set_codes(Index slot, std::vector<double> codes);
  /// From now on, revise() gives the column's entries of numbers and dates their one value, and
  /// with `as_levels` turns its numbers and dates into words.
  void settle(Index slot, std::optional<Custom> mark, std::optional<Custom> order, bool as_levels);
  void revise(const Cells& cells);

  /// Not while another thread absorbs.
  [[nodiscard]] const Words& words(Index slot) const;
  /// Whether "NA" may be one of the column's levels, as its format or its reading says.
  [[nodiscard]] bool is_literal(Index slot) const;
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
  bool is_closed_ = false;
  std::set<Index> settled_;
  std::vector<Index> with_patterns_;  // Where a number such as 20240131 is a date's text.
};

}  // namespace ridgeback::table
