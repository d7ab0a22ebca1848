#include "terms/formula/syntax/factor_parser.hpp"

#include <algorithm>

#include "terms/formula/syntax/unsupported.hpp"

namespace ridgeback::formula {
namespace {

constexpr int finest = 128;

/// Each function starts after its opening bracket, and takes the closing one.
class FactorParser {
 public:
  FactorParser(Scanner& scanner, Arithmetic& arithmetic)
      : scanner_(scanner), arithmetic_(arithmetic) {}

  Factor run() {
    if (take_levels()) return levels();
    if (scanner_.take_word("relevel", "(")) return relevelled();
    if (scanner_.take_word("poly", "(")) return polynomial();
    if (scanner_.take_word("s", "(")) return smoother();
    return {Factor::Kind::plain, {arithmetic_.variable()}};
  }

 private:
  bool take_levels() {
    return scanner_.take_word("C", "(") || scanner_.take_word("factor", "(") ||
           scanner_.take_word("as.factor", "(");
  }

  Expression reference() {
    Expression level = arithmetic_.expression();
    if (columns_in(level).empty()) return level;
    throw Fault(level.place, "expected a level", "put it in quotes, as in 'north'");
  }

  Factor levels() {
    const std::string hint =
        "levels are measured from one of them, which C(g, Treatment('b')) or relevel(g, ref='b') "
        "chooses";
    Factor factor{Factor::Kind::levels, {arithmetic_.expression()}};
    if (scanner_.take(",")) {
      scanner_.take_word("contrast", "=");
      if (!scanner_.take_word("Treatment")) scanner_.fail("this coding is unsupported", hint);
      if (scanner_.take("(") && !scanner_.take(")")) {
        scanner_.take_word("reference", "=");
        factor.reference = reference();
        expect_bracket(scanner_, hint);
      }
    }
    expect_bracket(scanner_, scanner_.peek() == ',' ? hint : "close the bracket");
    return factor;
  }

  Factor relevelled() {
    const std::string hint = "name the level in quotes, as in relevel(g, ref='b')";
    Factor factor =
        take_levels() ? levels() : Factor{Factor::Kind::levels, {arithmetic_.expression()}};
    scanner_.expect(",", hint);
    scanner_.take_word("ref", "=");
    factor.reference = reference();
    // R counts the levels in the order of the user's locale, which we do not know.
    if (factor.reference->operation != Operation::text)
      throw Fault(factor.reference->place, "a level's position is unsupported", hint);
    expect_bracket(scanner_, hint);
    return factor;
  }

  Factor polynomial() {
    const std::string hint = "poly() takes one column, a degree and perhaps raw=TRUE";
    Factor factor{Factor::Kind::poly, {arithmetic_.expression()}};
    scanner_.expect(",", "give the degree, as in poly(x, 3)");
    if (!scanner_.take_word("degree", "=") && !starts_number(scanner_.rest()))
      scanner_.fail("this argument is unsupported",
                    hint + "; for two, write poly(a, 2)*poly(b, 2)");
    factor.degree = scanner_.whole_number(highest_degree);
    if (scanner_.take(",")) {
      if (!scanner_.take_word("raw", "=")) scanner_.fail("this argument is unsupported", hint);
      const auto take_any = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::any_of(words, [&](auto word) { return scanner_.take_word(word); });
      };
      if (take_any({"TRUE", "True", "T"})) {
        factor.kind = Factor::Kind::raw_poly;
      } else if (!take_any({"FALSE", "False", "F"})) {
        scanner_.fail("expected TRUE or FALSE", hint);
      }
    }
    expect_bracket(scanner_, hint);
    return factor;
  }

  Factor smoother() {
    const std::string hint =
        "s() takes one or two columns, k= and period=. For a curve for each level, write s(x):g";
    Factor factor{Factor::Kind::smooth, {arithmetic_.expression()}};
    std::vector<Expression>& all = factor.variables;
    while (scanner_.take(",")) {
      const std::size_t place = scanner_.place();
      if (scanner_.take_word("k", "=")) {
        factor.resolution = scanner_.whole_number(finest);
      } else if (scanner_.take_word("period", "=")) {
        factor.period = scanner_.positive_number();
      } else if (all.push_back(arithmetic_.expression());
                 scanner_.peek() == '=' || columns_in(all.back()).empty()) {
        throw Fault(place, "this argument is unsupported", hint);
      }
      if (all.size() > 2 || (all.size() == 2 && text_of(all[0]) == text_of(all[1]))) {
        throw Fault(place, "s() takes one column or two different ones",
                    "add pairs, as in s(a, b) + s(a, c)");
      }
      if (all.size() == 2 && factor.period > 0)
        scanner_.fail("a period belongs to one column", "write s(hour, period=24)*s(x)");
    }
    expect_bracket(scanner_, hint);
    return factor;
  }

  Scanner& scanner_;
  Arithmetic& arithmetic_;
};

}  // namespace

Factor parse_factor(Scanner& scanner, Arithmetic& arithmetic) {
  return FactorParser(scanner, arithmetic).run();
}

}  // namespace ridgeback::formula
