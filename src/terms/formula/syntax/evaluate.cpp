#include "terms/formula/syntax/evaluate.hpp"

#include <algorithm>
#include <cmath>

#include "report/text.hpp"

namespace ridgeback::formula {
namespace {

using report::general, report::join;
using Reading = Expression::Reading;

/// 1 if the list of a %in% has the value. As in R, a gap gives 0.
double is_listed(double value, const Expression& membership) {
  return std::any_of(membership.operands.begin() + 1, membership.operands.end(),
                     [&](const Expression& item) { return evaluate_at(item, 0) == value; });
}

/// The innermost step that is undefined, and makes the expression so.
const Expression& culprit_of(const Expression& expression, const MatrixView& cells, Index row) {
  const std::vector<Expression>& operands = expression.operands;
  if (expression.operation == Operation::choice) {
    const double test = evaluate(operands[0], cells, row);
    return culprit_of(operands[test == undefined ? 0 : test != 0 ? 1 : 2], cells, row);
  }
  for (const Expression& operand : operands) {
    if (evaluate(operand, cells, row) == undefined) return culprit_of(operand, cells, row);
  }
  return expression;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

/// `step` is undefined, and `known` is it with numbers for its operands.
std::string reason_for(const Expression& step, const Expression& known) {
  const Definition& definition = definition_of(step.operation);
  if (definition.domain.empty()) {
    return join(text_of(step), " comes to ", text_of(known), ", which is no finite number\nhint: ",
                "mend the value, or give such rows another with ifelse()");
  }
  const Expression& operand = step.operands[0];
  const double value = known.operands[0].number;
  return join(
      definition.name, "() needs values ", definition.domain, ", and ",
      operand.is_column() || columns_in(operand).empty() ? "found" : text_of(operand) + " is", " ",
      general(value), "\nhint: mend the value, or fit ",
      value == 0 && definition.name.starts_with("log") ? "with log1p() or sqrt()"
                                                       : "without the transform");
}

}  // namespace

double evaluate(const Expression& expression, const MatrixView& cells, Index row) {
  const Operation operation = expression.operation;
  const std::vector<Expression>& operands = expression.operands;
  if (operation == Operation::column) {
    const double cell = cell_at(cells, row, expression.column);
    if (expression.reading == Reading::number) return cell;
    if (expression.reading != Reading::level && cell == expression.number) return std::nan("");
    // A level that training did not see differs from all that it did.
    return expression.reading != Reading::truth && std::isnan(cell) ? -1 : cell;
  }
  if (operands.empty()) return expression.number;
  const double a = evaluate(operands[0], cells, row);
  if (operation == Operation::choice)
    return std::isfinite(a) ? evaluate(operands[a != 0 ? 1 : 2], cells, row) : a;
  if (operation == Operation::member) return a == undefined ? a : is_listed(a, expression);
  const double b = operands.size() > 1 ? evaluate(operands[1], cells, row) : 0;
  // As in R, one side may settle a condition whatever the other is.
  const auto is_true = [](double value) { return std::isfinite(value) && value != 0; };
  if (operation == Operation::both && (a == 0 || b == 0)) return 0;
  if (operation == Operation::either && (is_true(a) || is_true(b))) return 1;
  if (a == undefined || b == undefined) return undefined;
  if (operation != Operation::is_missing && (std::isnan(a) || std::isnan(b))) return a + b;
  const double result = definition_of(operation).compute(a, b);
  return std::isfinite(result) ? result : undefined;
}

double evaluate_at(const Expression& expression, double value) {
  const std::vector<Expression>& operands = expression.operands;
  if (operands.empty()) return expression.is_column() ? value : expression.number;
  const double a = evaluate_at(operands[0], value);
  if (expression.operation == Operation::choice)
    return evaluate_at(operands[a != 0 ? 1 : 2], value);
  if (expression.operation == Operation::member) return is_listed(a, expression);
  return definition_of(expression.operation)
      .compute(a, operands.size() > 1 ? evaluate_at(operands[1], value) : 0);
}

std::optional<Refusal> refusal_of(const Expression& expression, const MatrixView& cells,
                                  Index row) {
  if (expression.operands.empty() || evaluate(expression, cells, row) != undefined) return {};
  const Expression& step = culprit_of(expression, cells, row);
  Expression known{.operation = step.operation};
  for (const Expression& operand : step.operands)
    known.operands.push_back(number(evaluate(operand, cells, row)));
  // The last column is the divisor or the exponent.
  const auto columns = columns_in(columns_in(step).empty() ? expression : step);
  return Refusal{row, columns.back()->column, reason_for(step, known)};
}

}  // namespace ridgeback::formula
