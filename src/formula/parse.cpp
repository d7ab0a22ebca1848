// Recursive descent. From loosest to tightest, the operators are + and -, * and /, :, and ^.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <unordered_map>
#include <utility>

#include "formula/formula.hpp"
#include "report/text.hpp"

namespace ridgeback::formula {
namespace {

using report::join;

constexpr int deepest = 50, highest_degree = 20, finest = 128;
constexpr std::size_t most_products = 100'000;

/// Terms in the order first met. a:b and b:a are one.
class TermSet {
 public:
  /// A term that is named keeps its own penalty, though `.` has it too.
  void add(Term term) {
    const auto [found, is_new] = positions_.emplace(key_of(term), terms_.size());
    if (is_new) {
      terms_.push_back(std::move(term));
    } else {
      terms_[found->second].is_from_dot &= term.is_from_dot;
    }
  }
  void add(const TermSet& other) {
    for (const Term& term : other.terms_) add(term);
  }
  [[nodiscard]] TermSet without(const TermSet& other) const {
    TermSet rest;
    for (const Term& term : terms_) {
      if (!other.positions_.contains(key_of(term))) rest.add(term);
    }
    return rest;
  }
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }

 private:
  static std::string key_of(const Term& term) {
    Term sorted = term;
    std::ranges::sort(sorted.factors, {}, [](const Factor& factor) { return text_of(factor); });
    return text_of(sorted);
  }

  std::vector<Term> terms_;
  std::unordered_map<std::string, std::size_t> positions_;
};

Term product_of(Term left, const Term& right) {
  for (const Factor& factor : right.factors) {
    const auto is_same = [&](const Factor& other) { return text_of(other) == text_of(factor); };
    if (std::ranges::none_of(left.factors, is_same)) left.factors.push_back(factor);
  }
  left.is_from_dot |= right.is_from_dot;
  return left;
}

class Parser {
 public:
  Parser(std::string text, const std::vector<std::string>& others)
      : formula_{.text = std::move(text)}, text_(formula_.text), others_(others) {}

  Formula run() && {
    if (peek() == '~') fail("the target is missing", "name it before the ~, as in price ~ area");
    formula_.target = variable();
    formula_.named.clear();
    expect("~", "write one target, a ~ and the terms, as in price ~ area + s(age)");
    formula_.terms = sum().terms();
    if (peek(); at_ < text_.size()) {
      fail("expected + - * : or the end", "put `backticks` around a name with spaces or signs");
    }
    std::ranges::stable_sort(formula_.terms, {}, [](const Term& t) { return t.factors.size(); });
    return std::move(formula_);
  }

 private:
  [[noreturn]] void fail(const std::string& what, const std::string& hint) const {
    formula_.fail(at_, what, hint);
  }

  char peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return text_[at_];
  }
  bool take(std::string_view sign) {
    peek();
    if (text_.compare(at_, sign.size(), sign) != 0) return false;
    at_ += sign.size();
    return true;
  }
  void expect(std::string_view sign, const std::string& hint) {
    if (!take(sign)) fail(join("expected ", sign), hint);
  }
  std::string word() {
    peek();
    const std::size_t first = at_;
    while (is_name_byte(text_[at_])) ++at_;
    return text_.substr(first, at_ - first);
  }
  /// Takes `wanted` and then `sign`, or neither.
  bool take_word(std::string_view wanted, std::string_view sign = "") {
    const std::size_t first = at_;
    if (word() == wanted && take(sign)) return true;
    at_ = first;
    return false;
  }

  double number() {
    peek();
    double value = 0;
    const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
    if (error != std::errc() || !(value > 0) || !std::isfinite(value))
      fail("expected a number above 0", "write it in digits");
    at_ = end - text_.data();
    return value;
  }
  int whole_number(int most) {
    peek();
    const std::size_t first = at_;
    const double value = number();
    if (value != std::floor(value) || value > most)
      formula_.fail(first, "this number cannot be used", join("give a whole one, 1 to ", most));
    return static_cast<int>(value);
  }

  std::string quoted_name() {
    const std::size_t first = at_;
    const char quote = text_[at_++];
    std::string name;
    for (; at_ < text_.size() && text_[at_] != quote; ++at_) {
      if (text_[at_] == '\\' && (text_[at_ + 1] == quote || text_[at_ + 1] == '\\')) ++at_;
      name += text_[at_];
    }
    if (at_++ == text_.size() || name.empty())
      formula_.fail(first, "this name is empty or never ends",
                    join("close it with ", std::string{quote}));
    return name;
  }

  Variable column() {
    const char next = peek();
    Variable result{.place = at_};
    if (next == '`') {
      result.column = quoted_name();
    } else if (take_word("Q", "(")) {
      if (peek() != '"' && peek() != '\'') fail("expected a name in quotes", "write Q(\"a name\")");
      result.column = quoted_name();
      expect(")", "close the bracket");
    } else {
      result.column = word();
      if (result.column.empty() || result.column == "." || (next >= '0' && next <= '9')) {
        formula_.fail(result.place, "expected a column",
                      "put `backticks` around a name that starts with a digit or a sign");
      }
      if (peek() == '(') {
        formula_.fail(result.place, join(report::quote(result.column), " cannot be called here"),
                      "a term may use C, s, poly, I(x^2) and is.na, around a column or around its "
                      "log, log1p or sqrt");
      }
    }
    return formula_.named.emplace_back(std::move(result));
  }

  Variable variable() {
    for (const Transform transform : {Transform::log, Transform::log1p, Transform::sqrt}) {
      if (!take_word(name_of(transform), "(") && !take_word(join("np.", name_of(transform)), "("))
        continue;
      Variable result = column();
      result.transform = transform;
      expect(")", "a transform takes one column; for log(x + 1), write log1p(x)");
      return result;
    }
    return column();
  }

  Factor polynomial() {
    Factor factor{Factor::Kind::poly, {variable()}};
    expect(",", "give the degree, as in poly(x, 3)");
    take_word("degree", "=");
    factor.degree = whole_number(highest_degree);
    if (!take(",") || (take_word("raw", "=") && (take_word("FALSE") || take_word("False"))))
      return factor;
    if (!take_word("TRUE") && !take_word("True") && !take_word("T"))
      fail("expected raw=TRUE", "poly() takes a column, a degree and perhaps raw=TRUE");
    factor.kind = Factor::Kind::raw_poly;
    return factor;
  }

  Factor smoother() {
    Factor factor{Factor::Kind::smooth, {variable()}};
    while (take(",")) {
      if (take_word("k", "=")) {
        factor.resolution = whole_number(finest);
      } else if (take_word("period", "=")) {
        factor.period = number();
      } else {
        factor.variables.push_back(variable());
      }
      const std::vector<Variable>& all = factor.variables;
      if (all.size() > 2 || (all.size() == 2 && all[0].column == all[1].column))
        formula_.fail(all.back().place, "s() takes one column or two different ones",
                      "add pairs, as in s(a, b) + s(a, c)");
      if (all.size() == 2 && factor.period > 0)
        fail("a period belongs to one column", "write s(hour, period=24)*s(x)");
    }
    return factor;
  }

  Factor factor() {
    using enum Factor::Kind;
    Factor result;
    if (take_word("C", "(") || take_word("factor", "(") || take_word("as.factor", "(")) {
      result = {levels, {column()}};
    } else if (take_word("is.na", "(")) {
      result = {is_missing, {column()}};
    } else if (take_word("I", "(")) {
      result = {power, {variable()}};
      if (!take("**")) expect("^", "I() takes a power, as in I(x^2); a product is a:b");
      result.degree = whole_number(highest_degree);
    } else if (take_word("poly", "(")) {
      result = polynomial();
    } else if (take_word("s", "(")) {
      result = smoother();
    } else {
      return {plain, {variable()}};
    }
    expect(")", result.kind == smooth ? "s() takes one or two columns, k= and period="
                                      : "close the bracket");
    return result;
  }

  TermSet atom() {
    TermSet set;
    if (take("(")) {
      if (++depth_ > deepest) fail(join("brackets nest more than ", deepest, " deep"), "use fewer");
      set = sum();
      expect(")", "close the bracket");
      --depth_;
    } else if (take_word(".")) {
      formula_.has_dot = true;
      for (const std::string& name : others_)
        set.add({{{Factor::Kind::plain, {{name, Transform::none, at_ - 1}}}}, true});
    } else {
      set.add({{factor()}});
    }
    return set;
  }

  TermSet products(const TermSet& left, const TermSet& right) {
    products_ += left.terms().size() * right.terms().size();
    if (products_ > most_products)
      fail(join("this makes more than ", report::grouped(most_products), " products"),
           "multiply fewer terms");
    TermSet set;
    for (const Term& a : left.terms()) {
      for (const Term& b : right.terms()) set.add(product_of(a, b));
    }
    return set;
  }

  TermSet raised() {
    const TermSet base = atom();
    TermSet set = base;
    if (!take("^") && !take("**")) return set;
    if (base.terms().size() == 1 && !base.terms()[0].is_from_dot)
      formula_.fail(at_ - 1, "in a formula, ^ crosses terms and raises no number",
                    "for a power, write I(x^2) or poly(x, 2)");
    for (int order = whole_number(highest_degree); order > 1; --order) set.add(products(set, base));
    return set;
  }

  TermSet interaction() {
    TermSet set = raised();
    while (take(":")) set = products(set, raised());
    return set;
  }

  TermSet crossing() {
    TermSet set = interaction();
    while (peek() == '*' || peek() == '/') {
      const bool nests = text_[at_++] == '/';
      const TermSet right = interaction();
      TermSet left = set;
      if (nests) {  // (a + b)/c is a + b + a:b:c.
        Term whole;
        for (const Term& term : set.terms()) whole = product_of(std::move(whole), term);
        (left = {}).add(std::move(whole));
      } else {
        set.add(right);
      }
      set.add(products(left, right));
    }
    return set;
  }

  TermSet sum() {
    TermSet set;
    bool removes = take("-");
    do {
      if (take_word("1")) {
        formula_.has_intercept = !removes;
      } else if (take_word("0")) {
        formula_.has_intercept = removes;
      } else if (take_word("guard", "(")) {
        formula_.written_guard = removes ? 0 : peek() == ')' ? usual_guard : number();
        expect(")", "write + guard(), + guard(3) for a wider one, or - guard()");
      } else if (removes) {
        const TermSet removed = crossing();
        set = set.without(removed);
        for (const Term& term : removed.terms()) {
          if (term.factors.size() == 1 && term.factors[0].kind == Factor::Kind::is_missing)
            formula_.without_indicators.push_back(term.factors[0].variables[0]);
        }
      } else {
        set.add(crossing());
      }
    } while ((removes = take("-")) || take("+"));
    return set;
  }

  Formula formula_;
  const std::string& text_;
  const std::vector<std::string>& others_;
  std::size_t at_ = 0, products_ = 0;
  int depth_ = 0;
};

}  // namespace

Formula parse(std::string text, const std::vector<std::string>& others) {
  return Parser(std::move(text), others).run();
}

}  // namespace ridgeback::formula
