#include "terms/formula/syntax/expression.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "report/text.hpp"
#include "terms/formula/syntax/scanner.hpp"

namespace ridgeback::formula {
namespace {

using report::join;
using O = Operation;
using P = Precedence;

/// With the divisor's sign, as in R and Python.
double floored_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// clang-format off
#define OF(result) []([[maybe_unused]] double a, [[maybe_unused]] double b) -> double { return result; }
constexpr auto table = std::to_array<Definition>({
    {O::column,     "",           P::atom,       0, nullptr},
    {O::number,     "",           P::atom,       0, nullptr},
    {O::text,       "",           P::atom,       0, nullptr},
    {O::constant,   "",           P::atom,       0, nullptr},
    {O::either,     "|",          P::either,     2, OF(a != 0 || b != 0)},
    {O::both,       "&",          P::both,       2, OF(a != 0 && b != 0)},
    {O::negation,   "!",          P::negation,   1, OF(a == 0)},
    {O::less,       "<",          P::comparison, 2, OF(a < b)},
    {O::at_most,    "<=",         P::comparison, 2, OF(a <= b)},
    {O::greater,    ">",          P::comparison, 2, OF(a > b)},
    {O::at_least,   ">=",         P::comparison, 2, OF(a >= b)},
    {O::equal,      "==",         P::comparison, 2, OF(a == b)},
    {O::unequal,    "!=",         P::comparison, 2, OF(a != b)},
    {O::add,        "+",          P::sum,        2, OF(a + b)},
    {O::subtract,   "-",          P::sum,        2, OF(a - b)},
    {O::multiply,   "*",          P::product,    2, OF(a * b)},
    {O::divide,     "/",          P::product,    2, OF(a / b)},
    {O::remainder,  "%%",         P::special,    2, floored_remainder},
    {O::quotient,   "%/%",        P::special,    2, OF(std::round((a - floored_remainder(a, b)) / b))},
    {O::member,     "%in%",       P::special,    2, nullptr},
    {O::minus,      "-",          P::sign,       1, OF(-a)},
    {O::power,      "^",          P::power,      2, OF(b == 2 ? a * a : std::pow(a, b))},
    {O::as_is,      "I",          P::atom,       1, OF(a)},
    {O::as_number,  "as.numeric", P::atom,       1, OF(a)},
    {O::is_missing, "is.na",      P::atom,       1, OF(std::isnan(a))},
    {O::choice,     "ifelse",     P::atom,       3, nullptr},
    {O::maximum,    "pmax",       P::atom,       2, OF(std::max(a, b))},
    {O::minimum,    "pmin",       P::atom,       2, OF(std::min(a, b))},
    {O::log,        "log",        P::atom,       1, OF(std::log(a)), "above 0"},
    {O::log1p,      "log1p",      P::atom,       1, OF(std::log1p(a)), "above -1"},
    {O::log2,       "log2",       P::atom,       1, OF(std::log2(a)), "above 0"},
    {O::log10,      "log10",      P::atom,       1, OF(std::log10(a)), "above 0"},
    {O::exp,        "exp",        P::atom,       1, OF(std::exp(a))},
    {O::expm1,      "expm1",      P::atom,       1, OF(std::expm1(a))},
    {O::sqrt,       "sqrt",       P::atom,       1, OF(std::sqrt(a)), "of 0 or more"},
    {O::logit,      "qlogis",     P::atom,       1, OF(std::log(a / (1 - a))), "strictly between 0 and 1"},
    {O::logistic,   "plogis",     P::atom,       1, OF(1 / (1 + std::exp(-a)))},
    {O::abs,        "abs",        P::atom,       1, OF(std::abs(a))},
    {O::sign,       "sign",       P::atom,       1, OF(int{a > 0} - int{a < 0})},
    {O::floor,      "floor",      P::atom,       1, OF(std::floor(a))},
    {O::ceiling,    "ceiling",    P::atom,       1, OF(std::ceil(a))},
    {O::round,      "round",      P::atom,       1, OF(std::nearbyint(a))},
    {O::sin,        "sin",        P::atom,       1, OF(std::sin(a))},
    {O::cos,        "cos",        P::atom,       1, OF(std::cos(a))},
    {O::tan,        "tan",        P::atom,       1, OF(std::tan(a))},
    {O::asin,       "asin",       P::atom,       1, OF(std::asin(a)), "from -1 to 1"},
    {O::atan,       "atan",       P::atom,       1, OF(std::atan(a))},
    {O::sinh,       "sinh",       P::atom,       1, OF(std::sinh(a))},
    {O::asinh,      "asinh",      P::atom,       1, OF(std::asinh(a))},
    {O::tanh,       "tanh",       P::atom,       1, OF(std::tanh(a))},
});
#undef OF
// clang-format on
static_assert(std::ranges::all_of(table, [](const Definition& row) {
  return &row == &table[static_cast<std::size_t>(row.operation)];
}));

/// The fewest that read as the same number.
std::string digits_of(double value) {
  if (value == std::floor(value) && std::abs(value) < 1e15) return report::fixed(value, 0);
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

std::string name_text(const std::string& name) {
  const bool is_bare = !name.empty() && name != "." && !starts_number(name) &&
                       std::ranges::all_of(name, is_name_byte) && !constant_named(name) &&
                       report::spelled(name) == name;
  return is_bare ? name : in_quotes(name, '`');
}

/// In brackets, unless it holds together at least as tightly as `needed`.
std::string operand_text(const Expression& operand, Precedence needed) {
  const bool is_negative = operand.operation == O::number && std::signbit(operand.number);
  const Precedence own = is_negative ? P::sign : definition_of(operand.operation).precedence;
  const bool is_joined = own == P::comparison && needed < P::comparison;
  return own < needed || is_joined ? join("(", text_of(operand), ")") : text_of(operand);
}

std::string list_text(std::span<const Expression> items) {
  std::string list;
  for (const Expression& item : items)
    report::append(list, list.empty() ? "" : ", ", text_of(item));
  return join("(", list, ")");
}

void add_columns(const Expression& expression, std::vector<const Expression*>& columns) {
  if (expression.is_column()) columns.push_back(&expression);
  for (const Expression& operand : expression.operands) add_columns(operand, columns);
}

}  // namespace

std::span<const Definition> definitions() { return table; }

const Definition& definition_of(Operation operation) {
  return table[static_cast<std::size_t>(operation)];
}

bool Expression::is_condition() const {
  if (operation == O::as_is) return operands[0].is_condition();
  if (operation == O::choice) return operands[1].is_condition() && operands[2].is_condition();
  return reading == Reading::truth || operation == O::is_missing || operation == O::member ||
         definition_of(operation).precedence <= P::comparison;
}

Expression number(double value) { return {.operation = O::number, .number = value}; }

Expression call(Operation operation, std::vector<Expression> operands) {
  const std::size_t place = operands[0].place;
  return {.operation = operation, .operands = std::move(operands), .place = place};
}

std::vector<const Expression*> columns_in(const Expression& expression) {
  std::vector<const Expression*> columns;
  add_columns(expression, columns);
  return columns;
}

std::string text_of(const Expression& expression) {
  const Operation operation = expression.operation;
  if (operation == O::column) return name_text(expression.name);
  if (operation == O::number) return digits_of(expression.number);
  if (operation == O::text) return in_quotes(expression.name, '\'');
  if (operation == O::constant) return expression.name;
  const std::vector<Expression>& operands = expression.operands;
  const std::string_view name = definition_of(operation).name;
  const Precedence own = definition_of(operation).precedence;
  if (own == P::atom) return join(name, list_text(operands));
  if (operation == O::member)
    return join(operand_text(operands[0], own), " %in% c",
                list_text(std::span(operands).subspan(1)));
  if (operands.size() == 1) return join(name, operand_text(operands[0], P::sign));
  if (own == P::power)
    return join(operand_text(operands[0], P::atom), name, operand_text(operands[1], P::sign));
  const auto tighter = static_cast<Precedence>(static_cast<int>(own) + 1);
  return join(operand_text(operands[0], own == P::comparison ? tighter : own), " ", name, " ",
              operand_text(operands[1], tighter));
}

}  // namespace ridgeback::formula
