#pragma once

// Arithmetic on the cells of a row, such as log(x + 1) or I(x > 3). It is a tree of a fixed set of
// operations, so a formula can compute and do nothing else.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeback::formula {

// clang-format off
enum class Operation : std::uint8_t {
  // Leaves.
  column, number, text, constant,
  // Operators.
  either, both, negation, less, at_most, greater, at_least, equal, unequal,
  add, subtract, multiply, divide, remainder, quotient, member, minus, power,
  // Functions.
  as_is, as_number, is_missing, choice, maximum, minimum,
  log, log1p, log2, log10, exp, expm1, sqrt, logit, logistic,
  abs, sign, floor, ceiling, round, sin, cos, tan, asin, atan, sinh, asinh, tanh,
};

/// How tightly an operation holds its operands, from the loosest. It is R's order.
enum class Precedence : std::uint8_t {
  either, both, negation, comparison, sum, product, special, sign, power, atom,
};
// clang-format on

struct Definition {
  Operation operation;
  std::string_view name;  ///< As it is printed.
  Precedence precedence;
  int operands;
  double (*compute)(double, double);  ///< Of the first two operands.
  std::string_view domain = {};       ///< As in "above 0".
};
/// One for each operation, in their order.
[[nodiscard]] std::span<const Definition> definitions();
[[nodiscard]] const Definition& definition_of(Operation operation);

struct Expression {
  /// How a column's cells count. As a truth or a presence, a category's missing level is a gap.
  enum class Reading : std::uint8_t { number, truth, level, presence };

  std::string name;  ///< Of a column or a constant, or a text itself.
  Operation operation = Operation::column;
  std::vector<Expression> operands;  ///< Of %in%, the value and then each in the list.
  /// Of a number or a constant. A Binder gives a text its cell's, and a category that of its gaps.
  double number = 0;
  std::size_t place = 0;  ///< In the formula's text.
  /// A Binder sets these two for a column.
  std::ptrdiff_t column = 0;
  Reading reading = Reading::number;

  [[nodiscard]] bool is_column() const { return operation == Operation::column; }
  /// Of a bound column: whether a level that training lacked has an exact value here. It looks like
  /// a gap, unless the gaps have a level of their own.
  [[nodiscard]] bool takes_new_levels() const {
    return reading == Reading::level || (reading == Reading::presence && number >= 0);
  }
  /// Whether it is true or false, and so has two levels as a term.
  [[nodiscard]] bool is_condition() const;
};

[[nodiscard]] Expression number(double value);
[[nodiscard]] Expression call(Operation operation, std::vector<Expression> operands);

/// Each mention of a column, from left to right.
[[nodiscard]] std::vector<const Expression*> columns_in(const Expression& expression);

/// As the parser reads it, with only the brackets and backticks that it or Python needs.
[[nodiscard]] std::string text_of(const Expression& expression);

}  // namespace ridgeback::formula
