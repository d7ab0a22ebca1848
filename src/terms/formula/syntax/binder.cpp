#include "terms/formula/syntax/binder.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

#include "report/text.hpp"
#include "terms/formula/syntax/evaluate.hpp"
#include "terms/formula/syntax/scanner.hpp"

namespace ridgeback::formula {
namespace {

using report::join, report::quote;
using Reading = Expression::Reading;

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

/// Since 1970, of a text such as 2024-01-31.
double days_of(const Expression& date) {
  namespace chrono = std::chrono;
  if (const std::string_view text = date.name;
      text.size() == 10 && text[4] == '-' && text[7] == '-') {
    const auto year = number_in<int>(text.substr(0, 4));
    const auto month = number_in<unsigned>(text.substr(5, 2)),
               day = number_in<unsigned>(text.substr(8));
    const chrono::year_month_day found{chrono::year(year.value_or(0)),
                                       chrono::month(month.value_or(0)),
                                       chrono::day(day.value_or(0))};
    if (year && found.ok()) return double(chrono::sys_days(found).time_since_epoch().count());
  }
  throw Fault(date.place, join(quote(date.name), " is no date"), "write it as '2024-01-31'");
}

bool is_boolean(const table::Column& column) {
  using Levels = std::vector<std::string>;
  return column.levels == Levels{"false", "true"} || column.levels == Levels{"false", "true", ""};
}

/// Throws Fault where R and statsmodels give the step different meanings.
void require_one_meaning(const Expression& step) {
  const auto number = std::ranges::find_if_not(step.operands, &Expression::is_condition);
  const bool are_conditions = number == step.operands.end(),
             is_sum = step.operation == Operation::add;
  if ((is_sum || step.operation == Operation::multiply) && are_conditions) {
    throw Fault(step.place,
                join("of two conditions, R takes the ", is_sum ? "sum" : "product",
                     " as a number, and statsmodels as a condition"),
                join("write ", is_sum ? "|" : "&",
                     " for the condition, or put one of them in as.numeric() for the number"));
  }
  if ((step.operation == Operation::both || step.operation == Operation::either) &&
      !are_conditions) {
    throw Fault(number->place,
                join(text_of(*number), " is a number, which R joins as a condition, and ",
                     "statsmodels bit by bit"),
                "compare it, as in (x != 0)");
  }
}

}  // namespace

std::optional<double> value_named(const Expression& level) {
  if (level.operation != Operation::text) return evaluate_at(level, 0);
  if (level.name == "false" || level.name == "true") return level.name == "true" ? 1 : 0;
  const std::optional<Expression> constant = constant_named(level.name);
  return constant && constant->is_condition() ? constant->number : number_in<double>(level.name);
}

Binder::Binder(const table::Schema& schema) : schema_(schema) {
  for (Index j = 0; const table::Column& column : schema.columns)
    positions_.emplace(column.name, j++);
}

bool Binder::is_category(const Expression& variable) const {
  return variable.is_column() && schema_.columns[position(variable)].is_category();
}

Index Binder::level_named(const Expression& category, const Expression& level) const {
  const std::vector<std::string>& levels = schema_.columns[position(category)].levels;
  const bool is_text = level.operation == Operation::text;
  auto found = is_text ? std::ranges::find(levels, level.name) : levels.end();
  if (const std::optional<double> value = value_named(level); value && found == levels.end()) {
    found = std::ranges::find(levels, value, [](const std::string& name) {
      return value_named({name, Operation::text});
    });
  }
  if (found != levels.end()) return found - levels.begin();
  std::vector<std::string> names(levels.size());
  std::ranges::transform(levels, names.begin(),
                         [](const auto& name) { return in_quotes(name, '\''); });
  throw Fault(level.place, join(quote(category.name), " has no level ", text_of(level)),
              "name one of " + report::listed(names, 12));
}

void Binder::place_columns(Expression& expression) const {
  for (Expression& operand : expression.operands) place_columns(operand);
  if (!expression.is_column()) return;
  if (!has(expression))
    throw Fault(expression.place, join("there is no column ", quote(expression.name)), "name one");
  expression.column = position(expression);
  if (!is_category(expression)) return;
  const table::Column& column = schema_.columns[expression.column];
  const bool has_gaps = !column.levels.empty() && column.levels.back().empty();
  expression.number = has_gaps ? double(column.levels.size() - 1) : -1;
  if (is_boolean(column) && !has_gaps) expression.reading = Reading::truth;
}

/// Whether it is one of a category with a level, or of a date with a text.
bool Binder::bind_comparison(Expression& column, Expression& value, Operation operation) const {
  if (!column.is_column() || !columns_in(value).empty()) return false;
  if (schema_.columns[column.column].kind == table::Column::Kind::date) {
    if (value.operation == Operation::text) value.number = days_of(value);
    return value.operation == Operation::text;
  }
  if (!is_category(column) || (operation != Operation::equal && operation != Operation::unequal))
    return false;
  if (value.operation != Operation::text) bind_operands(value);
  const Index level = level_named(column, value);
  column.reading = Reading::level;
  value = {.name = schema_.columns[column.column].levels[level],
           .operation = Operation::text,
           .number = double(level)};
  return true;
}

void Binder::bind_number(Expression& operand, const Expression& step) const {
  if (operand.operation == Operation::text) {
    throw Fault(operand.place, "text can only be compared with a category or a date",
                "write a number without quotes, and a column's name in `backticks`");
  }
  if (!is_category(operand)) return bind_operands(operand);
  const table::Column& column = schema_.columns[operand.column];
  if (!is_boolean(column) && step.operation != Operation::is_missing) {
    throw Fault(operand.place,
                join(quote(operand.name), " is a category, and ", text_of(step), " needs a number"),
                join("write the column's name alone, or pick a level, as in I(", text_of(operand),
                     " == ", in_quotes(column.levels[0], '\''), ")"));
  }
  operand.reading = is_boolean(column) ? Reading::truth : Reading::presence;
}

void Binder::bind_operands(Expression& step) const {
  std::vector<Expression>& operands = step.operands;
  if (step.operation == Operation::member) {
    if (!is_category(operands[0])) bind_number(operands[0], step);
    for (Expression& item : std::span(operands).subspan(1)) {
      if (!bind_comparison(operands[0], item, Operation::equal)) bind_number(item, step);
    }
    return;
  }
  if (definition_of(step.operation).precedence == Precedence::comparison &&
      (bind_comparison(operands[0], operands[1], step.operation) ||
       bind_comparison(operands[1], operands[0], step.operation)))
    return;
  for (Expression& operand : operands) bind_number(operand, step);
  require_one_meaning(step);
}

Expression Binder::bind(Expression variable) const {
  if (columns_in(variable).empty()) {
    throw Fault(variable.place, join(text_of(variable), " uses no column"),
                "take it out, as the intercept is the constant term");
  }
  place_columns(variable);
  bind_operands(variable);
  // I(log(a)) is log(a), also to the guard.
  while (variable.operation == Operation::as_is && !variable.operands[0].is_column() &&
         definition_of(variable.operands[0].operation).precedence == Precedence::atom)
    variable = Expression(variable.operands[0]);
  return variable;
}

}  // namespace ridgeback::formula
