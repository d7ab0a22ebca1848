#include "terms/formula/syntax/transform.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "report/text.hpp"
#include "terms/formula/syntax/arithmetic.hpp"
#include "terms/formula/syntax/evaluate.hpp"

namespace ridgeback::formula {
namespace {

using report::join;
using O = Operation;

constexpr double infinity = std::numeric_limits<double>::infinity();

[[noreturn]] void refuse(const Expression& step, const std::string& fault) {
  throw Fault(step.place, join(fault, ", so predictions could not be taken back to the target"),
              "compute the left side as a column of the table, and predict that. For "
              "log(p / (1 - p)), write qlogis(p)");
}

Expression at_least(double least, Expression value) {
  return call(O::maximum, {std::move(value), number(least)});
}

/// The operand of `step` that holds the target, given the step's result `r`. Its other operand, if
/// it has one, is `c`.
Expression undone(const Expression& step, bool is_first, double c, const Expression& r) {
  const auto with = [&](Operation operation, double constant) {
    return call(operation, {r, number(constant)});
  };
  const bool loses_target = !std::isfinite(c) || (c == 0 && step.operands.size() > 1);
  switch (step.operation) {
    case O::as_is:
    case O::as_number:
      return r;
    case O::minus:
      return call(O::minus, {r});
    case O::add:
      return with(O::subtract, c);
    case O::subtract:
      return is_first ? with(O::add, c) : call(O::subtract, {number(c), r});
    case O::multiply:
      if (loses_target) break;
      return with(O::divide, c);
    case O::divide:
      if (loses_target) break;
      if (is_first) return with(O::multiply, c);
      return call(O::divide, {number(std::abs(c)), at_least(0, c > 0 ? r : call(O::minus, {r}))});
    case O::power:
      if (loses_target || (!is_first && (c < 0 || c == 1))) break;
      if (is_first) return call(O::power, {at_least(0, r), number(1 / c)});
      return call(O::divide, {call(O::log, {at_least(0, r)}), number(std::log(c))});
    case O::log:
      return call(O::exp, {r});
    case O::log1p:
      return call(O::expm1, {r});
    case O::log2:
      return call(O::power, {number(2), r});
    case O::log10:
      return call(O::power, {number(10), r});
    case O::exp:
      return call(O::log, {at_least(0, r)});
    case O::expm1:
      return call(O::log1p, {at_least(-1, r)});
    case O::sqrt:
      return call(O::power, {at_least(0, r), number(2)});
    case O::logit:
      return call(O::logistic, {r});
    case O::asinh:
      return call(O::sinh, {r});
    case O::asin: {
      constexpr double right_angle = std::numbers::pi / 2;
      return call(O::sin, {call(O::minimum, {at_least(-right_angle, r), number(right_angle)})});
    }
    default:
      break;
  }
  refuse(step, text_of(step) + " cannot be undone");
}

/// The natural logarithm of a logarithm's base; else 0.
double log_base(Operation operation) {
  if (operation == O::log2) return std::numbers::ln2;
  if (operation == O::log10) return std::numbers::ln10;
  return operation == O::log || operation == O::log1p ? 1 : 0;
}

/// Of the operand that holds the target against the step's result; 0 unless the step is linear.
double slope_of(Operation operation, bool is_first, double c) {
  if (operation == O::as_is || operation == O::as_number || operation == O::add) return 1;
  if (operation == O::minus) return -1;
  if (operation == O::subtract) return is_first ? 1 : -1;
  if (operation == O::multiply) return 1 / c;
  return operation == O::divide && is_first ? c : 0;
}

/// Puts `value` in the column's place.
void substitute(Expression& expression, const Expression& value) {
  for (Expression& operand : expression.operands) substitute(operand, value);
  if (expression.is_column()) expression = value;
}

bool has_text(const Expression& expression) {
  return expression.operation == O::text || std::ranges::any_of(expression.operands, has_text);
}

}  // namespace

const Transform Transform::none;
const Transform Transform::log(call(O::log, {{"y"}}));
const Transform Transform::log1p(call(O::log1p, {{"y"}}));
const Transform Transform::sqrt(call(O::sqrt, {{"y"}}));

Transform::Transform(const Expression& target) : forward_(target) {
  if (columns_in(target).size() != 1) refuse(target, "the left side does not name one column once");
  double slope = 1;
  for (const Expression* step = &target; !step->is_column();) {
    const std::vector<Expression>& operands = step->operands;
    const bool is_first = !columns_in(operands[0]).empty();
    const Expression& other = is_first ? operands.back() : operands[0];
    const double constant = operands.size() > 1 ? evaluate_at(other, 0) : 0;
    inverse_ = undone(*step, is_first, constant, inverse_);
    if (operands.size() > 1 && (has_text(other) || !std::isfinite(constant)))
      refuse(other, text_of(other) + " is no finite number");
    if (const double own = slope_of(step->operation, is_first, constant); own != 0) {
      slope *= own;
    } else {
      ++bends_;
      rate_ = slope * log_base(step->operation);
      has_root_ |= step->operation == O::sqrt ||
                   (step->operation == O::power && is_first && constant == 0.5);
    }
    step = &operands[is_first ? 0 : 1];
  }
  substitute(forward_, {"y"});
  if (target.is_column()) return;
  const Operation outer = target.operation;
  const bool is_short =
      target.operands[0].is_column() && (outer == O::log || outer == O::log1p || outer == O::sqrt);
  name_ = is_short ? std::string(definition_of(outer).name) : text_of(forward_);
  if (!is_short && has_short_name()) name_ = join("I(", name_, ")");
}

Transform Transform::named(const std::string& name) {
  for (const Transform* known : {&none, &log, &log1p, &sqrt}) {
    if (known->name_ == name) return *known;
  }
  const Expression target = parse_expression(name);
  if (target.is_column()) throw Fault(0, "this is no transform", "name one");
  return Transform(target);
}

Expression Transform::of(const std::string& column) const {
  Expression target = forward_;
  substitute(target, {column});
  return target;
}

double Transform::apply(double target) const { return evaluate_at(forward_, target); }
double Transform::invert(double sum) const { return evaluate_at(inverse_, sum); }
double Transform::offset() const { return invert(rate_ > 0 ? -infinity : infinity); }

Expression Transform::inverse(double shift) const {
  Expression shifted = inverse_;
  if (shift != 0)
    substitute(shifted, call(shift > 0 ? O::add : O::subtract, {{"sum"}, number(std::abs(shift))}));
  return shifted;
}

bool Transform::has_pole() const {
  const auto is_pole = [&](double end) { return std::isinf(end) && std::isfinite(apply(end)); };
  return is_pole(invert(-infinity)) || is_pole(invert(infinity));
}

std::pair<double, double> Transform::reach() const {
  const double one = invert(-infinity), other = invert(infinity);
  return {std::min(one, other), std::max(one, other)};
}

std::optional<std::string> Transform::refusal(double target, const std::string& column) const {
  const auto [least, most] = reach();
  const MatrixView cell(&target, 1, 1, 1, 1);
  if (evaluate(forward_, cell, 0) == undefined) return refusal_of(of(column), cell, 0)->reason;
  if (!(target < least || target > most)) return {};
  return join(text_of(of(column)), " can be undone only ", target < least ? "from " : "up to ",
              report::general(target < least ? least : most), ", and found ",
              report::general(target), "\nhint: mend the value, or fit without the transform");
}

}  // namespace ridgeback::formula
