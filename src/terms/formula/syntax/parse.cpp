// Recursive descent. From loosest to tightest, the operators are + and -, * and /, :, and ^.

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "report/text.hpp"
#include "terms/formula/syntax/factor_parser.hpp"
#include "terms/formula/syntax/unsupported.hpp"

namespace ridgeback::formula {
namespace {

using report::join;

constexpr int deepest_brackets = 50;
constexpr std::size_t most_products = 100'000;

/// What a part of the text says of the intercept, as patsy reads it: brackets keep a removal to
/// themselves, unless they come first.
enum class Intercept { unsaid, added, removed };

/// Terms in the order first met. a:b and b:a are one.
class TermSet {
 public:
  Intercept intercept = Intercept::unsaid;
  bool is_digit = false;  ///< It is 0 or 1, perhaps in brackets.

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
  void remove(const TermSet& other) {
    positions_.clear();
    for (Term& term : std::exchange(terms_, {})) {
      if (!other.positions_.contains(key_of(term))) add(std::move(term));
    }
  }
  [[nodiscard]] const std::vector<Term>& terms() const { return terms_; }

 private:
  static std::string key_of(const Term& term) {
    std::set<std::string> factors;
    for (const Factor& factor : term.factors) factors.insert(text_of(factor));
    std::string key;
    for (const std::string& factor : factors) report::append(key, factor, ":");
    return key;
  }

  std::vector<Term> terms_;
  std::unordered_map<std::string, std::size_t> positions_;
};

/// is.na(a) is a condition with two levels. Beside an intercept and in no product, it is just the
/// indicator that a column with gaps gets anyway.
void simplify_indicators(Formula& formula) {
  std::set<std::string> multiplied;
  for (const Term& term : formula.terms) {
    for (const Factor& factor : term.factors) {
      if (term.factors.size() > 1) multiplied.insert(text_of(factor));
    }
  }
  for (Term& term : formula.terms) {
    const Expression* column = term.indicated();
    if (column != nullptr && formula.has_intercept && !multiplied.contains(text_of(term)))
      term.factors[0] = {Factor::Kind::is_missing, {*column}};
  }
}

[[noreturn]] void refuse_minus(std::size_t place) {
  throw Fault(place, "this minus has nothing before it to take terms from",
              "write a - b to leave b out, or I(-b) for its negative");
}

/// A factor times itself is that factor.
Term product_of(Term left, const Term& right) {
  const auto text = [](const Factor& factor) { return text_of(factor); };
  for (const Factor& factor : right.factors) {
    if (std::ranges::count(left.factors, text(factor), text) == 0) left.factors.push_back(factor);
  }
  left.is_from_dot |= right.is_from_dot;
  return left;
}

/// The factor that is all of the set, and was written by name; else null.
const Factor* only_factor(const TermSet& set) {
  if (set.terms().size() != 1) return nullptr;
  const Term& term = set.terms()[0];
  return term.factors.size() == 1 && !term.is_from_dot ? term.factors.data() : nullptr;
}

/// Of the operands on each side of a product's sign. One who writes x:x or x*x means a square.
void refuse_square(const TermSet& left, const TermSet& right) {
  const Factor *first = only_factor(left), *second = only_factor(right);
  if (first == nullptr || second == nullptr || text_of(*first) != text_of(*second)) return;
  const std::string text = text_of(*first);
  throw Fault(second->variables[0].place, join("as a term, ", text, " times itself is just ", text),
              join(first->kind == Factor::Kind::plain
                       ? join("for a number's square, write I(", text, "^2); otherwise ")
                       : "",
                   "name it once"));
}

class Parser {
 public:
  Parser(Formula& formula, const std::vector<std::string>& others, const FindColumn& find)
      : formula_(formula), scanner_(formula.text), arithmetic_(scanner_, find), others_(others) {}

  void run() {
    left_side();
    const TermSet set = sum();
    if (!scanner_.rest().empty()) {
      refuse_sign(scanner_, "expected + - * : or the end",
                  "put `backticks` around a name with spaces or signs");
    }
    if (formula_.has_intercept == (set.intercept == Intercept::removed)) {
      throw Fault(last_digit_,
                  formula_.has_intercept ? "R keeps the intercept here, and statsmodels drops it"
                                         : "R drops the intercept here, and statsmodels keeps it",
                  "take this out, and end the formula with - 1 if it is to have no intercept");
    }
    formula_.terms = set.terms();
    std::ranges::stable_sort(formula_.terms, {}, [](const Term& t) { return t.factors.size(); });
    simplify_indicators(formula_);
  }

 private:
  void left_side() {
    if (scanner_.peek() == '~')
      scanner_.fail("the target is missing", "name it before the ~, as in price ~ area");
    const Expression target = arithmetic_.variable();
    scanner_.expect("~",
                    "write one target, a ~ and the terms, as in price ~ area + s(age). Arithmetic "
                    "on the target goes inside I(), and `backticks` around a name with spaces");
    formula_.transform = Transform(target);
    formula_.target = *columns_in(target)[0];
  }

  TermSet atom() {
    TermSet set;
    const std::size_t place = scanner_.place();
    if (scanner_.peek() == '-') refuse_minus(place);
    if (scanner_.take("(")) {
      if (++depth_ > deepest_brackets)
        scanner_.fail(join("brackets nest more than ", deepest_brackets, " deep"), "use fewer");
      set = sum();
      expect_bracket(scanner_, "close the bracket");
      --depth_;
    } else if (const bool is_one = scanner_.take_word("1"); is_one || scanner_.take_word("0")) {
      // In R the last digit decides, and each minus around it turns its meaning over.
      formula_.has_intercept = is_one != is_subtracted_;
      last_digit_ = place;
      set.intercept = is_one ? Intercept::added : Intercept::removed;
      set.is_digit = true;
    } else if (scanner_.take_word(".")) {
      formula_.has_dot = true;
      for (const std::string& name : others_)
        set.add({{{Factor::Kind::plain, {{.name = name, .place = place}}}}, true});
    } else {
      Factor factor = parse_factor(scanner_, arithmetic_);
      for (const Expression& variable : factor.variables) {
        for (const Expression* column : columns_in(variable)) formula_.named.push_back(*column);
      }
      set.add({{std::move(factor)}});
    }
    return set;
  }

  /// `place` is the operator's.
  TermSet products(const TermSet& left, const TermSet& right, std::size_t place) {
    for (const TermSet* side : {&left, &right}) {
      if (side->intercept == Intercept::added || side->is_digit) {
        throw Fault(place, "the intercept cannot be part of a product",
                    "put arithmetic inside I(), as in I(1 / x), and a - 1 at the end");
      }
      if (side->terms().empty() && !formula_.has_dot)
        throw Fault(place, "one side of this product has no term left", "take the product out");
    }
    products_ += left.terms().size() * right.terms().size();
    if (products_ > most_products) {
      throw Fault(place, join("this makes more than ", report::grouped(most_products), " products"),
                  "multiply fewer terms");
    }
    TermSet set;
    for (const Term& a : left.terms()) {
      for (const Term& b : right.terms()) set.add(product_of(a, b));
    }
    return set;
  }

  TermSet raised() {
    TermSet base = atom();
    const std::size_t place = scanner_.place();
    if (!scanner_.take("^") && !scanner_.take("**")) return base;
    if (base.terms().size() == 1 && !base.terms()[0].is_from_dot) {
      throw Fault(place, "in a formula, ^ crosses terms and raises no number",
                  "for a power, write I(x^2) or poly(x, 2)");
    }
    TermSet set;
    set.add(base);
    for (int order = scanner_.whole_number(highest_degree); order > 1; --order)
      set.add(products(set, base, place));
    return set;
  }

  TermSet interaction() {
    TermSet set = raised(), last = set;
    for (std::size_t place = scanner_.place(); scanner_.take(":"); place = scanner_.place()) {
      if (scanner_.peek() == ':')
        throw Fault(place, "a package's name is unsupported", "write the function's name alone");
      const TermSet right = raised();
      refuse_square(std::exchange(last, right), right);
      set = products(set, right, place);
    }
    return set;
  }

  TermSet crossing() {
    TermSet set = interaction(), last = set;
    while (true) {
      const std::size_t place = scanner_.place();
      const bool nests = scanner_.take("/");
      if (!nests && !scanner_.take("*")) return set;
      const TermSet right = interaction();
      refuse_square(std::exchange(last, right), right);
      TermSet left = set;
      if (nests && !set.terms().empty()) {  // (a + b)/c is a + b + a:b:c.
        Term whole;
        for (const Term& term : set.terms()) whole = product_of(std::move(whole), term);
        left.remove(set);
        left.add(std::move(whole));
      } else if (!nests) {
        set.add(right);
      }
      set.add(products(left, right, place));
      set.intercept = Intercept::unsaid;
    }
  }

  /// What follows a minus, which is noted as removed.
  TermSet subtracted() {
    is_subtracted_ = !is_subtracted_;
    TermSet set = crossing();
    is_subtracted_ = !is_subtracted_;
    if (!is_subtracted_) std::ranges::copy(set.terms(), std::back_inserter(formula_.removed));
    return set;
  }

  /// An operand of + or -, which may have a sign of its own.
  TermSet summand(bool removes) {
    scanner_.take("+");
    const std::size_t place = scanner_.place();
    const bool has_minus = scanner_.take("-");
    if (scanner_.take_word("guard", "(")) {
      const double width = scanner_.peek() == ')' ? usual_guard : scanner_.positive_number();
      scanner_.expect(")", "write + guard(), + guard(3) for a wider one, or - guard()");
      formula_.written_guard = (removes != has_minus) != is_subtracted_ ? 0 : width;
      return {};
    }
    if (!has_minus) return removes ? subtracted() : crossing();
    TermSet set = removes ? crossing() : subtracted();
    if (!set.is_digit) refuse_minus(place);
    set.intercept = set.intercept == Intercept::added ? Intercept::removed : Intercept::added;
    set.is_digit = false;
    return set;
  }

  TermSet sum() {
    TermSet set = summand(false);
    while (true) {
      const bool removes = scanner_.take("-");
      if (!removes && !scanner_.take("+")) return set;
      const TermSet right = summand(removes);
      removes ? set.remove(right) : set.add(right);
      if (const bool adds = right.intercept == Intercept::added; adds || right.is_digit)
        set.intercept = adds != removes ? Intercept::added : Intercept::removed;
      set.is_digit = false;
    }
  }

  Formula& formula_;
  Scanner scanner_;
  Arithmetic arithmetic_;
  const std::vector<std::string>& others_;
  std::size_t last_digit_ = 0, products_ = 0;
  int depth_ = 0;
  bool is_subtracted_ = false;
};

}  // namespace

Formula parse(std::string text, const std::vector<std::string>& others, const FindColumn& find) {
  Formula formula{.text = std::move(text)};
  try {
    Parser(formula, others, find).run();
  } catch (const Fault& fault) {
    formula.fail(fault);
  }
  return formula;
}

}  // namespace ridgeback::formula
