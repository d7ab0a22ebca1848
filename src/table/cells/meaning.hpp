#pragma once

// What the text in a cell stands for.

#include <bitset>
#include <cmath>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ridgeback/front_end.hpp"
#include "table/cells/reading.hpp"
#include "table/source.hpp"

namespace ridgeback::table {

/// Two ways to write a value, of which a column follows one.
enum class Custom { point, comma, day_first, month_first };
constexpr Custom opposite(Custom custom) { return Custom(static_cast<int>(custom) ^ 1); }

/// What a value's text shows that only its whole column can judge.
enum class Trait {
  has_unit,    ///< A time or a percentage, whose scale other numbers may not share.
  may_be_day,  ///< See DateReadings, also for the next.
  short_year,
  short_clock,  ///< As in 3:45, which is hours or minutes first.
  long_clock,   ///< As in 1:03:45.
  odd_clock,    ///< One of those that no program writes for a time of day.
  count
};

struct Meaning {
  enum class Kind { missing, number, date, word };
  Kind kind = Kind::word;
  double cell = missing_cell;
  std::optional<Custom> custom;  ///< Under which the text is `cell`, unless it is so under both.
  std::optional<double> other;   ///< What it is under the opposite one, if it is anything.
  bool is_plain = false;         ///< A number as a program writes it.
  std::bitset<static_cast<std::size_t>(Trait::count)> traits;
  std::string_view currency;  ///< It borrows the text.

  /// From what the text is under a custom, and under the opposite one.
  static Meaning of_readings(Kind kind, Custom custom, std::optional<double> usual,
                             std::optional<double> other);

  void add(Trait trait) { traits.set(static_cast<std::size_t>(trait)); }
  [[nodiscard]] bool has(Trait trait) const { return traits[static_cast<std::size_t>(trait)]; }

  /// Chooses between two readings.
  void follow(Custom chosen) {
    if (other && chosen != custom) cell = *other;
    if (other) custom = chosen;
    other.reset();
  }
};

/// Neither a number, a date nor text.
inline bool is_blank(double cell) { return std::isnan(cell) && !is_text(cell) && !is_date(cell); }

/// Without blanks at either end.
[[nodiscard]] std::string_view unpadded(std::string_view text);

/// With ASCII in place of the full-width forms U+FF01 to U+FF5E, and of wide and no-break spaces.
[[nodiscard]] std::string narrowed(std::string_view text);

/// A number or a date as the name of a level: the shortest text that tells it from others.
[[nodiscard]] std::string level_of(double cell);

/// Whether a plain number has what sets a code apart from others of its value: 07, 4.10 and 1E3.
/// Programs write 7 as 7.0 or 7e+00, so those do not.
[[nodiscard]] bool is_spelled_as_code(std::string_view number);

/// Levels are sorted by this: numbers by value, then text, then the missing level.
[[nodiscard]] std::tuple<bool, double, std::string> level_key(const std::string& level);

/// Whether these are Eurostat's marks on a value, such as "p" for provisional, in their order.
[[nodiscard]] bool are_flags(std::string_view letters);

class Vocabulary {
 public:
  /// `na` adds to the usual spellings of a missing value. The rest is what the user or the file has
  /// settled.
  Vocabulary(std::vector<std::string> na, std::optional<char> decimal_mark,
             std::optional<bool> day_first);

  /// The custom that is taken for numbers or for dates, if any.
  [[nodiscard]] std::optional<Custom> custom_for(Meaning::Kind kind) const {
    return kind == Meaning::Kind::date ? order_ : mark_;
  }

  /// Numbers may have grouped digits, a currency sign or a percent sign, and a time is its seconds.
  [[nodiscard]] Meaning meaning_of(std::string_view text) const;
  /// The same in a column that is read in this way.
  [[nodiscard]] Meaning meaning_of(std::string_view text, const Reading& reading) const;
  /// The level that text names; empty if it is missing. Padding, no-break spaces, the case of true
  /// and false, the way accents are stored, and the way a program writes a number or an interval
  /// make no difference. If it `is_literal`, as where a format has nulls, "NA" is a level too.
  [[nodiscard]] std::string level_named(std::string_view text, bool is_literal = false) const;

  [[nodiscard]] bool has_missing_numbers() const { return !numbers_.empty(); }
  [[nodiscard]] bool is_missing(double number) const;

 private:
  [[nodiscard]] bool is_missing(std::string_view trimmed, bool is_literal = false) const;
  [[nodiscard]] Meaning date_in(std::string_view text, const Reading& reading) const;
  [[nodiscard]] std::string interval_named(std::string_view text) const;

  std::vector<std::string> texts_;
  std::vector<double> numbers_;
  std::optional<Custom> mark_, order_;
};

}  // namespace ridgeback::table
