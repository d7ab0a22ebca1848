#include "terms/formula/syntax/unsupported.hpp"

#include <array>

#include "report/text.hpp"

namespace ridgeback::formula {
namespace {

using report::join;

struct Lack {
  std::string_view spellings;  // Between spaces.
  std::string_view nearest;
};

constexpr auto functions = std::to_array<Lack>({
    {"bs ns cr rcs lo pspline", "for a smooth curve, write s(x); for a polynomial, poly(x, 3)"},
    {"cc", "for a curve that repeats, write s(x, period=24)"},
    {"te t2", "for a surface, write s(a, b)"},
    {"ti", "for a surface without its two curves, write s(a):s(b)"},
    {"offset", "subtract it from the target, as a column of the table"},
    {"scale center standardize",
     "write the column alone, as the penalty standardises it; or give the numbers, as in "
     "I((x - 50) / 10)"},
    {"mean median sd std var sum quantile",
     "a term sees one row at a time, so give the number, as in I(x - 50)"},
    {"max min", "for the larger or the smaller in each row, write pmax(a, b) or pmin(a, b)"},
    {"cut pd.cut pd.qcut digitize",
     "for bins, write C(floor(x / 10)) or I(x > 3); for a curve, s(x)"},
    {"lag lead diff L d", "a term sees one row at a time, so add that as a column of the table"},
    {"interaction", "write a:b"},
    {"ordered as.ordered as.character", "for levels, write C(g)"},
    {"as.integer int float", "write as.numeric(x) or floor(x)"},
    {"power pow square", "write I(x^2)"},
    {"cbind c", "a formula has one target, and its terms are joined by +"},
    {"Error strata", "add the groups as a term, as in + C(g)"},
    {"C factor as.factor relevel s poly guard",
     "it makes a whole term, so put the arithmetic inside it, as in s(log(x)), or multiply with :"},
});

constexpr auto signs = std::to_array<Lack>({
    {"|",
     "add the groups as terms, as in + C(g) + x:C(g): a penalty shrinks them as it would "
     "random effects, and none leaves them fixed. A condition goes inside I()"},
    {"%in%", "for b within a, write a/b; for a condition, I(g %in% c('a', 'b'))"},
    {"&& || and or not ~",
     "a formula has one ~, and conditions are joined by &, | and !, as in I((x > 3) & !(z > 0))"},
    {"<= >= == != < > & ! %% %", "put it inside I(), as in I(x > 3)"},
    {"$ [ {", "write the column's name alone, in `backticks` if it has spaces or signs"},
    {"=", "compare with ==, and give a function's arguments without their names"},
});

/// The first of the spellings that `matches`, or nothing.
template <class Matches>
std::string_view first_of(std::string_view spellings, Matches matches) {
  while (!spellings.empty()) {
    const std::string_view spelling = spellings.substr(0, spellings.find(' '));
    if (matches(spelling)) return spelling;
    spellings.remove_prefix(std::min(spelling.size() + 1, spellings.size()));
  }
  return {};
}

}  // namespace

std::string_view without_module(std::string_view name) {
  for (const std::string_view module : {"np.", "numpy."}) {
    if (name.starts_with(module)) return name.substr(module.size());
  }
  return name;
}

void refuse_function(const std::string& name, std::size_t place) {
  const std::string what = join(report::printable(name, 60), "() is unsupported here");
  for (const auto& [spellings, nearest] : functions) {
    if (!first_of(spellings, [&](auto one) { return one == without_module(name); }).empty())
      throw Fault(place, what, std::string(nearest));
  }
  std::vector<std::string> known{"C", "relevel", "s", "poly"};
  for (const Definition& definition : definitions()) {
    if (definition.precedence == Precedence::atom && definition.operands > 0)
      known.emplace_back(definition.name);
  }
  throw Fault(place, what,
              join("compute it as a column of the table, or put `backticks` around a name with "
                   "brackets. The functions are ",
                   report::listed(known, known.size())));
}

void refuse_sign(Scanner& scanner, const std::string& what, const std::string& hint) {
  const std::string_view rest = scanner.rest();
  const auto comes_next = [&](std::string_view sign) {
    if (!rest.starts_with(sign)) return false;
    // Not the start of a longer word, or of a doubled sign.
    const char after = rest.size() > sign.size() ? rest[sign.size()] : ' ';
    return is_name_byte(sign[0]) ? !is_name_byte(after) : sign != "|" || after != '|';
  };
  for (const auto& [spellings, nearest] : signs) {
    if (const std::string_view sign = first_of(spellings, comes_next); !sign.empty())
      scanner.fail(join(report::quote(sign), " is unsupported here"), std::string(nearest));
  }
  scanner.fail(what, hint);
}

void expect_bracket(Scanner& scanner, const std::string& hint) {
  if (scanner.take(")")) return;
  refuse_sign(scanner, scanner.peek() == ',' ? "this argument is unsupported" : "expected )", hint);
}

}  // namespace ridgeback::formula
