#pragma once

#include "table/account.hpp"
#include "table/lexicon.hpp"
#include "table/part.hpp"
#include "table/survey.hpp"

namespace ridgeback::table {

/// Decides what each column is, from all of its cells. It borrows its arguments.
class Judge {
 public:
  Judge(const Source& source, const Roles& roles, const CellOptions& options, const Needs& needs,
        Lexicon& lexicon);

  /// Tells the lexicon what it has to revise, and returns whether there is anything. Throws
  /// InvalidInput for the first stray cell, for mixed units, and for dates or numbers that could be
  /// read in two ways.
  bool settle(const Survey& survey);
  /// The categories in which values were read from text that may have said more, as 4.10 does.
  [[nodiscard]] const std::vector<Index>& respelled() const { return respelled_; }
  [[nodiscard]] const Units& units() const { return units_; }
  /// What the user should know of how it settled, a sentence each.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  /// The rest takes a survey of revised cells.
  [[nodiscard]] std::optional<Account::Reason> reason_to_leave_out(const Survey& survey,
                                                                   Index slot) const;
  /// `positions` receives each entry's level, or NaN if no row has it.
  [[nodiscard]] Column column(const Survey& survey, Index slot,
                              std::vector<double>& positions) const;
  /// For rows that are not the whole table.
  [[nodiscard]] PartColumn part(const Survey& survey, Index slot) const;

  [[noreturn]] void refuse(Place place, Index slot, const std::string& fault,
                           const std::string& advice) const;
  [[nodiscard]] const std::string& name(Index slot) const { return heading(slot).name; }

 private:
  struct Census;
  void read_suffixes(const Tally& tally, Index slot);
  [[nodiscard]] bool has_lost_spelling(const Tally& tally, const Census& census, Index slot) const;
  [[nodiscard]] Census census(const Survey& survey, Index slot) const;
  [[nodiscard]] Column::Kind kind_of(const Census& census, Index slot) const;
  [[nodiscard]] std::optional<Custom> custom_of(Index slot, Custom either) const;
  void require_months(const Tally& tally, Index slot) const;
  [[nodiscard]] std::string other_uses(Index slot) const;
  void require_one_reading(const Census& census, Index slot) const;
  [[nodiscard]] std::string advice_on_stray(const Census& census, Index slot,
                                            const std::string& text) const;
  [[nodiscard]] const Heading& heading(Index slot) const {
    return source_.headings()[roles_.slots[slot].column];
  }

  const Source& source_;
  const Roles& roles_;
  const CellOptions& options_;
  const Needs& needs_;
  Lexicon& lexicon_;
  std::vector<Column::Kind> kinds_;
  std::vector<std::string> notes_;
  Units units_;
  std::vector<Index> respelled_;
  std::array<bool, 4> is_shown_{};  // Each Custom, in some column.
};

/// Whole numbers that could all differ, under the name "id"; or 1, 2, 3 and so on, under a name
/// that may also be a quantity's. "x" or "year" could be a trend.
[[nodiscard]] bool counts_rows(std::string name, const Spread& numbers, Index rows);
/// Whether text with so many levels in so many cells is names.
[[nodiscard]] bool is_nearly_unique(Index levels, Index filled);
/// Sets the mean, the deviation and the range.
void describe_values(const Spread& values, Column& column);

/// What to do about text that has two readings.
[[nodiscard]] std::string advice_on_readings(const Meaning& meaning, const CellOptions& options);

}  // namespace ridgeback::table
