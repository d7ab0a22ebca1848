#pragma once

// What the text in a cell stands for.

#include <string>
#include <string_view>
#include <vector>

#include "table/source.hpp"

namespace ridgeback::table {

/// Two ways to write a value, of which a column follows one.
enum class Custom { point, comma, day_first, month_first };
constexpr Custom opposite(Custom custom) { return Custom(static_cast<int>(custom) ^ 1); }

struct Meaning {
  enum class Kind { missing, number, date, word };
  Kind kind = Kind::word;
  double cell = missing_cell;
  std::optional<Custom> custom;  ///< Under which the text is `cell`, unless it is so under both.
  std::optional<double> other;   ///< What it is under the opposite one, if it is anything.
  bool is_plain = false;         ///< A number as a program writes it.
  bool has_unit = false;  ///< A time or a percentage, whose scale other numbers may not share.

  /// Chooses between two readings.
  void follow(Custom chosen) {
    if (other && chosen != custom) cell = *other;
    if (other) custom = chosen;
    other.reset();
  }
};

/// The nearest double, if all of the text is one finite number with a decimal point or none.
[[nodiscard]] std::optional<double> plain_number(std::string_view text);

/// A number or a date as the name of a level: the shortest text that tells it from others.
[[nodiscard]] std::string level_of(double cell);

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
  /// The level that text names; empty if it is missing. Padding, the case of true and false, and
  /// the way a plain number is written make no difference.
  [[nodiscard]] std::string level_named(std::string_view text) const;

  [[nodiscard]] bool has_missing_numbers() const { return !numbers_.empty(); }
  [[nodiscard]] bool is_missing(double number) const;

 private:
  [[nodiscard]] bool is_missing(std::string_view trimmed) const;

  std::vector<std::string> texts_;
  std::vector<double> numbers_;
  std::optional<Custom> mark_, order_;
};

}  // namespace ridgeback::table
