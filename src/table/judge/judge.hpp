#pragma once

#include "table/account.hpp"
#include "table/judge/lexicon.hpp"
#include "table/judge/part.hpp"
#include "table/judge/survey.hpp"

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
  /// Those of the columns that are no categories, where they have anything to say.
  [[nodiscard]] Readings readings() const;
  [[nodiscard]] Column::Kind kind(Index slot) const { return kinds_[slot]; }
  /// What the user should know of how it settled, a sentence each.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  /// The rest takes a survey of revised cells.
  [[nodiscard]] std::optional<Account::Reason> reason_to_leave_out(const Survey& survey, Index slot,
                                                                   Index dropped_rows) const;
  /// What the user should know of a feature that stays.
  [[nodiscard]] std::optional<std::string> note_on(const Survey& survey, Index slot,
                                                   Index dropped_rows) const;
  /// `positions` receives each entry's level, or NaN if no row has it.
  [[nodiscard]] Column column(const Survey& survey, Index slot,
                              std::vector<double>& positions) const;
  /// For rows that are not the whole table.
  [[nodiscard]] PartColumn part(const Survey& survey, Index slot) const;

  [[noreturn]] void refuse(Place place, Index slot, const std::string& fault,
                           const std::string& advice) const;
  [[nodiscard]] const std::string& name(Index slot) const { return heading(slot).name; }

 private:
  /// A column's cells by what they are. Those of two readings count as numbers or dates.
  struct Census {
    Index numbers = 0, dates = 0, words = 0, distinct_words = 0, words_with_digits = 0;
    bool has_fractions = false;
    bool has_many_values = false;  // As a measurement has, and a code has not.
    std::optional<Example> first_number, first_date, first_word, first_open;
    Meaning open;  // Of the last.
    bool has_values_in_entries = false;
  };

  void note_unread(const Example& cell, Index slot);
  void choose_reading(const Tally& tally, Index slot);
  void require_one_scale(const Census& census, Index slot) const;
  /// Returns whether its dates have to move.
  bool choose_century(Index slot);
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
  bool has_noted_marks_ = false;
  std::vector<Index> respelled_;
  std::array<bool, 4> is_shown_{};  // Each Custom, in some column.
};

/// Whole numbers that could all differ, under the name "id"; or 1, 2, 3 and so on, under a name
/// that says so. "x" or "week number" could be a trend. The dropped rows have left gaps.
[[nodiscard]] bool counts_rows(std::string_view name, const Spread& numbers, Index rows,
                               Index dropped_rows);
/// Whether text with so many levels in so many cells is names.
[[nodiscard]] bool is_nearly_unique(Index levels, Index filled);
/// Sets the mean, the deviation and the range.
void describe_values(const Spread& values, Column& column);

/// What to do about text that has two readings.
[[nodiscard]] std::string advice_on_readings(std::string_view text, const Meaning& meaning,
                                             const std::string& column, const CellOptions& options);
/// What to do about text that is not of its column's kind.
[[nodiscard]] std::string advice_on_cell(std::string_view text, const std::string& column,
                                         Column::Kind kind, const Reading& reading,
                                         const CellOptions& options);

}  // namespace ridgeback::table
