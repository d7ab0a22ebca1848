// Precedence climbing. A sign that only R or only Python has binds as it does there.

#include "terms/formula/syntax/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "report/text.hpp"
#include "terms/formula/syntax/unsupported.hpp"

namespace ridgeback::formula {
namespace {

using report::join;
using O = Operation;

/// Every walk of an expression recurses, and every row pays for each step.
constexpr std::size_t deepest = 100, most_steps = 1000;
/// A printed step nests at most twice, for itself and for its brackets, so it always parses.
constexpr int deepest_text = 2 * deepest + 2;

struct Sign {
  std::string_view text;
  Operation operation;
  Precedence precedence;
};

/// The operator of two operands that the text starts with.
std::optional<Sign> sign_at(std::string_view text) {
  constexpr auto others = std::to_array<Sign>({{"**", O::power, Precedence::power},
                                               {"//", O::quotient, Precedence::product},
                                               {"%", O::remainder, Precedence::product}});
  std::optional<Sign> longest;
  const auto offer = [&](const Sign& sign) {
    if (text.starts_with(sign.text) && (!longest || sign.text.size() > longest->text.size()))
      longest = sign;
  };
  std::ranges::for_each(others, offer);
  for (const Definition& known : definitions()) {
    if (known.operands == 2 && known.precedence != Precedence::atom)
      offer({known.name, known.operation, known.precedence});
  }
  return longest;
}

std::optional<Operation> function_named(std::string_view name) {
  constexpr auto others =
      std::to_array<std::pair<std::string_view, Operation>>({{"absolute", O::abs},
                                                             {"arcsin", O::asin},
                                                             {"arcsinh", O::asinh},
                                                             {"arctan", O::atan},
                                                             {"ceil", O::ceiling},
                                                             {"isnan", O::is_missing},
                                                             {"logit", O::logit},
                                                             {"maximum", O::maximum},
                                                             {"minimum", O::minimum},
                                                             {"where", O::choice}});
  name = without_module(name);
  for (const auto& [other, operation] : others) {
    if (other == name) return operation;
  }
  const auto found = std::ranges::find(definitions(), name, &Definition::name);
  if (name.empty() || found == definitions().end()) return {};
  return found->operation;
}

struct Size {
  std::size_t depth = 1, steps = 1;
};

Size size_of(const Expression& expression) {
  Size size;
  for (const Expression& operand : expression.operands) {
    const Size part = size_of(operand);
    size = {std::max(size.depth, part.depth + 1), size.steps + part.steps};
  }
  return size;
}

[[noreturn]] void refuse_size(std::size_t place) {
  throw Fault(place,
              join("this nests more than ", deepest, " deep, or has more than ",
                   report::grouped(most_steps), " steps"),
              "compute it as a column of the table");
}

Expression step(Operation operation, std::vector<Expression> operands, std::size_t place) {
  Expression made{.operation = operation, .operands = std::move(operands), .place = place};
  if (const Size size = size_of(made); size.depth > deepest || size.steps > most_steps)
    refuse_size(place);
  return made;
}

}  // namespace

Expression Arithmetic::expression() {
  const Signs outer = std::exchange(signs_, {});
  Expression whole = operators_from(Precedence::either);
  // Python joins before it compares. Two comparisons then make a chain, which it refuses.
  if (signs_.joint && signs_.comparisons == 1 && !signs_.are_only_rs) {
    throw Fault(*signs_.joint, "R compares before it joins conditions, and statsmodels after",
                "put the comparison in brackets, as in (x > 1) & t");
  }
  signs_ = outer;
  return whole;
}

Expression Arithmetic::operators_from(Precedence loosest) {
  if (++depth_ > deepest_text) refuse_size(scanner_.place());
  Expression left = operand();
  bool has_compared = false;
  while (const std::optional<Sign> sign = sign_at(scanner_.rest())) {
    if (sign->precedence < loosest) break;
    const std::size_t place = scanner_.place();
    if (std::exchange(has_compared, sign->precedence == Precedence::comparison) && has_compared)
      scanner_.fail("comparisons cannot be chained", "join them, as in (1 < x) & (x < 3)");
    scanner_.take(sign->text);
    if (has_compared) ++signs_.comparisons;
    if (sign->precedence <= Precedence::both) signs_.joint = place;
    if (sign->operation == O::member) {
      signs_.are_only_rs = true;
      left = membership(std::move(left), place);
      continue;
    }
    // A power groups to the right, and its exponent may have a sign.
    Expression right =
        operators_from(sign->precedence == Precedence::power
                           ? Precedence::sign
                           : static_cast<Precedence>(static_cast<int>(sign->precedence) + 1));
    left = step(sign->operation, {std::move(left), std::move(right)}, place);
  }
  --depth_;
  return left;
}

Expression Arithmetic::membership(Expression left, std::size_t place) {
  const std::string hint = "list the values, as in I(g %in% c('a', 'b'))";
  if (!scanner_.take_word("c", "(")) scanner_.fail("expected c(", hint);
  std::vector<Expression> operands{std::move(left)};
  do {
    const Expression& item = operands.emplace_back(expression());
    if (!columns_in(item).empty())
      throw Fault(item.place, "the list of %in% cannot use a column", hint);
  } while (scanner_.take(","));
  scanner_.expect(")", hint);
  return step(O::member, std::move(operands), place);
}

Expression Arithmetic::operand() {
  const std::size_t place = scanner_.place();
  if (scanner_.take("+")) return operators_from(Precedence::sign);
  if (scanner_.take("-")) return step(O::minus, {operators_from(Precedence::sign)}, place);
  if (scanner_.take("!")) {
    signs_.are_only_rs = true;
    return step(O::negation, {operators_from(Precedence::negation)}, place);
  }
  if (scanner_.take("(")) {
    Expression inner = expression();
    expect_bracket(scanner_, "close the bracket");
    return inner;
  }
  if (starts_number(scanner_.rest()))
    return {.operation = O::number, .number = scanner_.number(), .place = place};
  if (scanner_.peek() == '\'' || scanner_.peek() == '"')
    return {.name = scanner_.quoted_text(), .operation = O::text, .place = place};
  // As in R, a column that is called pi hides the constant.
  const std::string word = scanner_.word();
  if (auto constant = constant_named(word); constant && !(find_ && find_(word) == word)) {
    constant->place = place;
    return *std::move(constant);
  }
  scanner_.return_to(place);
  return variable();
}

Expression Arithmetic::column(const std::string& name, std::size_t place) const {
  if (name.empty()) throw Fault(place, "this name is empty", "name a column");
  return {.name = find_ ? find_(name).value_or(name) : name, .place = place};
}

Expression Arithmetic::variable() {
  const std::size_t place = scanner_.place();
  if (scanner_.peek() == '`') return column(scanner_.quoted_text(), place);
  if (scanner_.take_word("Q", "(")) {
    if (scanner_.peek() != '"' && scanner_.peek() != '\'')
      scanner_.fail("expected a name in quotes", "write Q(\"a name\")");
    const std::size_t inside = scanner_.place();
    const std::string name = scanner_.quoted_text();
    scanner_.expect(")", "close the bracket");
    return column(name, inside);
  }
  if (starts_number(scanner_.rest())) {
    scanner_.fail("expected a column",
                  "put arithmetic inside I(), as in I(2 * x), and `backticks` around a name that "
                  "starts with a digit");
  }
  const std::string name = scanner_.word();
  if (name.empty() || name == ".") {
    scanner_.return_to(place);
    refuse_sign(scanner_, "expected a column", "put `backticks` around a name with signs");
  }
  return scanner_.take("(") ? function(name, place) : column(name, place);
}

Expression Arithmetic::function(const std::string& name, std::size_t place) {
  const std::optional<Operation> operation = function_named(name);
  if (!operation) refuse_function(name, place);
  signs_.are_only_rs |= name == "is.na";
  const int count = definition_of(*operation).operands;
  const std::string hint =
      join(name, "() takes ", report::counted(count, "argument"), count > 1 ? ", in order" : "",
           operation == O::log ? "; for another base, write log2(x), log10(x) or I(log(x) / log(3))"
           : operation == O::round ? "; for tenths, write I(round(10 * x) / 10)"
                                   : "");
  std::vector<Expression> operands{expression()};
  while (std::ssize(operands) < count) {
    scanner_.expect(",", hint);
    operands.push_back(expression());
  }
  expect_bracket(scanner_, scanner_.peek() == ',' ? hint : "close the bracket");
  return step(*operation, std::move(operands), place);
}

Expression parse_expression(const std::string& text) {
  Scanner scanner(text);
  Expression whole = Arithmetic(scanner).expression();
  if (!scanner.rest().empty()) scanner.fail("expected the end", "take this out");
  return whole;
}

}  // namespace ridgeback::formula
