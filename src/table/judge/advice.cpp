// What to do about a cell, in training and in new rows; judge.hpp declares it.

#include "report/text.hpp"
#include "table/cells/affixes.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/numerals.hpp"
#include "table/judge/judge.hpp"

namespace ridgeback::table {

using report::join;

std::string advice_on_readings(std::string_view text, const Meaning& meaning,
                               const std::string& column, const CellOptions& options) {
  if (meaning.kind != Meaning::Kind::date) {
    return join("give ", read_option(options, column, "decimal-comma"),
                " if the decimal mark is a comma, or ",
                read_option(options, column, "decimal-point"),
                options.names_flags ? "; --decimal says it for every column" : "");
  }
  std::string advice = join("give ", option(options, "date-order", "dmy"),
                            " if the day comes first, or ", option(options, "date-order", "mdy"));
  std::vector<std::string> patterns = patterns_of(text);
  std::erase_if(patterns, [](const std::string& pattern) { return pattern.find("%y") == 0; });
  if (patterns.size() != 2) return advice;
  return join(advice, "; for this column alone, ", read_option(options, column, patterns[0]),
              " or ", read_option(options, column, patterns[1]));
}

std::string advice_on_cell(std::string_view text, const std::string& column, Column::Kind kind,
                           const Reading& reading, const CellOptions& options) {
  if (text == column) return "remove the repeated header";
  const std::string if_missing = option(options, "na", text) + " if it means missing";
  const bool has_digits = std::ranges::any_of(text, is_digit);
  if (kind == Column::Kind::date) {
    if (!has_digits) return "correct the cell, or give " + if_missing;
    return "write it as the column's other dates are written, or give " + if_missing;
  }
  if (std::string_view rest; is_dash(text, rest) && rest.empty())
    return join("give ", read_option(options, column, "amount"), " if it means 0, or ", if_missing);
  // A number is not to be lost for what stands beside it.
  const std::optional<Numeral> numeral = Numeral::of(text);
  if (!numeral || numeral->value().kind == Meaning::Kind::word)
    return "correct the cell, or give " + if_missing;
  if (numeral->may_have_sign()) return "write a negative number with a minus";
  const auto [unit, power] = numeral->unit(numeral->has_magnitude());
  // Once a column's unit is settled, as in a model, the option does not change it.
  if (reading.is_number() || (reading.unit && !unit.empty()))
    return "write it as the column's other numbers are written";
  return join("correct the cell, or give ", read_option(options, column, "number"), " if it is ",
              level_of(numeral->value(power).cell), " on the scale of the other numbers");
}

}  // namespace ridgeback::table
