#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeback::table {

/// The one way in which a column's text is read: as the user says, or as the whole column shows.
/// New rows are read in the same way.
struct Reading {
  enum class Kind {
    any,
    number,
    amount,  ///< A number in which a dash is 0.
    decimal_point,
    decimal_comma,
    duration,
    minutes,  ///< A duration in which 3:45 is minutes and seconds.
    date,
    text,
  };
  Kind kind = Kind::any;
  bool is_given = false;
  bool is_scaled = false;  ///< Whether K and M stand for thousands and millions.
  /// The letters beside its numbers. If it is absent, no text with letters or marks is a number.
  std::optional<std::string> unit;
  std::string currency;           ///< The sign beside them, if any.
  std::string pattern;            ///< Of its dates, as in "%d/%m/%y".
  std::optional<int> first_year;  ///< Of the hundred in which a year of two digits falls.
  std::vector<double> codes;      ///< Numbers, or dates as days, that stand for a missing value.

  /// What `how` says, if it is one of the forms in docs/tables.md.
  static std::optional<Reading> named(std::string_view how);
  /// The inverse of that; empty for `any`.
  [[nodiscard]] std::string how() const;

  /// Reads as the user now says, in the unit that training has settled.
  void take(const Reading& given);

  [[nodiscard]] bool is_number() const { return kind >= Kind::number && kind < Kind::duration; }
  [[nodiscard]] bool is_duration() const { return kind == Kind::duration || kind == Kind::minutes; }
  /// Whether it has to see the digits that a reader would take for a plain number.
  [[nodiscard]] bool needs_text(bool is_typed) const {
    return !pattern.empty() ||
           (!is_typed && (kind == Kind::decimal_point || kind == Kind::decimal_comma));
  }
  /// Whether text without letters reads as it does in any column.
  [[nodiscard]] bool is_usual() const { return kind == Kind::any && !is_scaled && codes.empty(); }
};

/// By name, for the columns that have anything to say.
using Readings = std::map<std::string, Reading>;

}  // namespace ridgeback::table
