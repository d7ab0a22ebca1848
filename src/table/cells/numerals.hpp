#pragma once

// A number as people write it: its digits, and what stands around them.

#include "table/cells/meaning.hpp"

namespace ridgeback::table {

/// It borrows its text.
struct Numeral {
  std::string_view digits;          ///< With their groups, decimal mark and exponent.
  std::string_view currency;        ///< A sign, with up to three capitals, as in US$.
  std::string_view prefix, suffix;  ///< Whatever else stands before and after.
  std::string_view tail;            ///< All that follows the digits.
  bool is_negative = false, is_percent = false;
  bool is_spaced = false;  ///< Its prefix or suffix stands apart.
  bool is_marked = false;  ///< As for a footnote: 12*, 12 (p), 12[a].
  bool is_bound = false;   ///< As in <5, ~5 and 65+.

  /// Absent if the text has no number, or too much else.
  static std::optional<Numeral> of(std::string_view text);

  /// Whether it is a number in any column.
  [[nodiscard]] bool is_bare() const {
    return prefix.empty() && suffix.empty() && !is_marked && !is_bound;
  }
  /// Whether its suffix is Eurostat's flags.
  [[nodiscard]] bool is_flagged() const {
    return is_spaced && prefix.empty() && are_flags(suffix) && !may_have_sign();
  }
  /// Ledgers write a sign as CR or DR, and reports as a triangle. Which one is minus varies.
  [[nodiscard]] bool may_have_sign() const;

  struct Unit {
    std::string name;
    int power = 0;  ///< Of ten, for a word such as K or million, which is then not in the name.
  };
  [[nodiscard]] Unit unit(bool is_scaled) const;

  /// Whether its suffix is a magnitude, if the user says that it is a number. 5m is a length.
  [[nodiscard]] bool has_magnitude() const;

  /// Times a power of ten. It is a word unless the digits are well formed.
  [[nodiscard]] Meaning value(int power = 0) const;
  /// The same in a column that is read in this way; a word if it does not belong there.
  [[nodiscard]] Meaning value_in(const Reading& reading) const;
};

/// Whether it is a dash, with what stands beside it in `rest`: accounts write 0 as "$ -".
[[nodiscard]] bool is_dash(std::string_view text, std::string_view& rest);
[[nodiscard]] bool is_currency_sign(std::string_view text);
/// One of ISO 4217, such as CHF.
[[nodiscard]] bool is_currency_code(std::string_view text);

/// A plural is the same unit, but "ms" is not "m".
[[nodiscard]] bool is_same_unit(std::string_view a, std::string_view b);
/// Days are read as seconds, like any duration, and so are no unit of their own.
[[nodiscard]] inline bool is_days(std::string_view unit) { return is_same_unit(unit, "day"); }

/// A number without its sign, as digits with a point; empty unless it is well formed with this
/// decimal mark. Groups have three digits, or two as in India.
[[nodiscard]] std::string without_groups(std::string_view text, char mark);

}  // namespace ridgeback::table
