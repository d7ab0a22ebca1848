#include "terms/formula/basis/layout.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "report/text.hpp"
#include "terms/formula/basis/bands.hpp"
#include "terms/formula/basis/gaps.hpp"

namespace ridgeback::formula {
namespace {

using report::join;

/// Chooses which factors of each term lose their reference level, by the rule that patsy documents.
/// With all levels, a factor spans both its contrasts and its absence. So a term spans one set of
/// contrasts for each subset of its factors, and keeps those that no earlier term has.
class References {
 public:
  explicit References(bool has_intercept) {
    if (has_intercept) spanned_.emplace();
  }

  /// One product for each result, in which a factor is absent, has contrasts, or has all levels.
  struct Choice {
    unsigned present = 0, whole = 0;  // Bits for the factors.
  };
  std::vector<Choice> choose(const std::vector<Factor>& factors, unsigned with_levels) {
    std::vector<Choice> choices;
    const unsigned numbers = ((1U << factors.size()) - 1) & ~with_levels;
    for (int size = 0; size <= std::popcount(with_levels); ++size) {
      for (unsigned subset = 0; subset <= with_levels; ++subset) {
        if ((subset & numbers) != 0 || std::popcount(subset) != size) continue;
        std::set<std::string> names;
        for (std::size_t k = 0; k < factors.size(); ++k) {
          if (((subset | numbers) >> k & 1) != 0) names.insert(text_of(factors[k]));
        }
        if (spanned_.insert(names).second) choices.push_back({subset | numbers});
      }
    }
    while (absorb_one(choices)) {
    }
    return choices;
  }

 private:
  /// Two choices that differ only in one factor's contrasts are that factor with all its levels.
  static bool absorb_one(std::vector<Choice>& choices) {
    for (auto small = choices.begin(); small != choices.end(); ++small) {
      for (auto large = small + 1; large != choices.end(); ++large) {
        const unsigned extra = large->present ^ small->present;
        if (!std::has_single_bit(extra) || (extra & large->present) == 0 ||
            large->whole != small->whole)
          continue;
        large->whole |= extra;
        choices.erase(small);
        return true;
      }
    }
    return false;
  }

  std::set<std::set<std::string>> spanned_;
};

std::size_t place_of(const Term& term) { return term.factors.back().variables[0].place; }

/// A term to lay out, and the written one that it is or belongs to.
struct Entry {
  Term term;
  const Term* owner;
};

class Builder {
 public:
  Builder(const Formula& formula, MarginMaker& maker, const Coding& coding)
      : formula_(formula), maker_(maker), coding_(coding), references_(formula.has_intercept) {}

  std::vector<Part> run() && {
    std::vector<Entry> entries;
    for (const Term& term : formula_.terms) {
      check(term);
      written_.insert(identity_of(term));
      entries.push_back({term, &term});
    }
    for (const Term& term : formula_.removed) {
      if (is_in_table(term)) removed_[identity_of(term)] = place_of(term);
    }
    // A curve averages 0, so s(x):g needs g for the levels' heights.
    for (const Term& term : formula_.terms) {
      if (!term.is_smooth()) continue;
      const Term heights{Shape(term, maker_).others};
      if (!heights.factors.empty() && take_implied(heights, term))
        entries.push_back({heights, &term});
    }
    std::ranges::stable_sort(entries, {}, [](const Entry& e) { return e.term.factors.size(); });
    for (const Entry& entry : entries)
      entry.term.is_smooth() ? add_smooth(entry.term) : add_product(entry);
    add_missing_indicators();
    std::ranges::stable_partition(parts_,
                                  [](const Part& part) { return part.block->is_in_user_units(); });
    return std::move(parts_);
  }

 private:
  /// A column that only follows a minus may not have been read.
  [[nodiscard]] bool is_in_table(const Term& term) const {
    return std::ranges::all_of(term.factors, [&](const Factor& factor) {
      return std::ranges::all_of(factor.variables, [&](const Expression& variable) {
        return !variable.is_column() || maker_.binder().has(variable);
      });
    });
  }

  /// The same for terms that differ only in how they code their levels, such as g and C(g).
  [[nodiscard]] std::string identity_of(Term term) const {
    for (Factor& factor : term.factors) {
      factor.reference.reset();
      if (factor.kind == Factor::Kind::levels && maker_.binder().is_category(factor.variables[0]))
        factor.kind = Factor::Kind::plain;
    }
    return Shape(term, maker_).key();
  }

  /// Whether to add a term that `owner` implies: not if it is there, or a later minus takes it.
  bool take_implied(const Term& term, const Term& owner) {
    const std::string identity = identity_of(term);
    const auto removal = removed_.find(identity);
    return (removal == removed_.end() || removal->second < place_of(owner)) &&
           written_.insert(identity).second;
  }

  void check(const Term& term) const {
    using enum Factor::Kind;
    const std::size_t place = place_of(term);
    if (term.factors.size() > most_factors)
      formula_.fail(place, join("a product has more than ", most_factors, " factors"),
                    "multiply fewer");
    if (Shape(term, maker_).axes.size() > 2)
      formula_.fail(place, "a term is smooth in more than two columns",
                    "add pairs, as in s(a, b) + s(a, c)");
    for (const Factor& factor : term.factors) {
      const bool takes_levels = factor.kind == plain || factor.kind == levels ||
                                factor.kind == is_missing ||
                                (factor.kind == smooth && factor.period == 0);
      for (const Expression& variable : factor.variables) {
        if (!maker_.binder().is_category(variable) || takes_levels) continue;
        formula_.fail(variable.place,
                      join(report::quote(variable.name), " is a category, and ", text_of(factor),
                           " needs a number"),
                      "write the column's name alone");
      }
    }
  }

  [[nodiscard]] std::vector<Index> columns_of(const Term& term) const {
    std::set<Index> columns;
    for (const Factor& factor : term.factors) {
      for (const Expression& variable : factor.variables) {
        for (const Expression* column : columns_in(variable))
          columns.insert(maker_.binder().position(*column));
      }
    }
    return {columns.begin(), columns.end()};
  }

  /// As statsmodels names it.
  [[nodiscard]] std::string name_function(const Factor& factor, const Margin& margin,
                                          Index function, bool is_contrast) const {
    const Expression& variable = factor.variables[0];
    std::string text = factor.kind == Factor::Kind::plain && variable.is_column() ? variable.name
                                                                                  : text_of(factor);
    if (factor.kind == Factor::Kind::poly || factor.kind == Factor::Kind::raw_poly)
      return join(text, "[", function + 1, "]");
    if (margin.kind != Margin::Kind::levels) return text;
    const std::string level = maker_.binder().is_category(variable)
                                  ? maker_.schema().columns[margin.input.column].levels[function]
                              : margin.input.is_condition()
                                  ? (function == 0 ? "False" : "True")
                                  : report::general(margin.knots[function], 15);
    return join(text, is_contrast ? "[T." : "[", level.empty() ? "missing" : level, "]");
  }

  /// As in R, lest the term be left out in silence.
  void refuse_single_level(const std::vector<Factor>& factors) const {
    for (const Factor& factor : factors) {
      if (!maker_.has_levels(factor) || maker_.of(factor)->width > 1) continue;
      formula_.fail(factor.variables[0].place,
                    join(text_of(factor), " has only one level, so it has nothing to compare"),
                    "take it out of the formula");
    }
  }

  void add_factors(const Entry& entry, const std::vector<Factor>& factors,
                   const std::vector<bool>& drops_reference) {
    const Term& term = entry.term;
    std::shared_ptr<const Block> block = make_product(factors, drops_reference, maker_);
    if (!block && !term.is_from_dot) refuse_single_level(factors);
    if (block && coding_.most_levels && block->is_sparse())
      block = most_used(*block, maker_.sample(), *coding_.most_levels);
    if (!block) return;
    Part part{block, text_of(*entry.owner),
              term.is_from_dot ? join(".", term.factors.size())
                               : penalty_label(Shape(term, maker_).key(), 0),
              columns_of(*entry.owner)};
    for (Index cell : block->cells()) {
      std::string& name = part.names.emplace_back();
      for (std::size_t k = 0; k < factors.size(); ++k) {
        const Margin& margin = *block->margins()[k];
        report::append(name, k > 0 ? ":" : "",
                       name_function(factors[k], margin, cell % margin.width, drops_reference[k]));
        cell /= margin.width;
      }
    }
    parts_.push_back(std::move(part));
  }

  void add_product(const Entry& entry) {
    const std::vector<Factor>& factors = entry.term.factors;
    if (!coding_.by_reference) {
      // A penalty is to treat levels alike, but of two, one says all.
      const bool is_binary = factors.size() == 1 && formula_.has_intercept &&
                             maker_.has_levels(factors[0]) && maker_.of(factors[0])->width == 2;
      return add_factors(entry, factors, std::vector<bool>(factors.size(), is_binary));
    }
    unsigned with_levels = 0;
    for (std::size_t k = 0; k < factors.size(); ++k)
      with_levels |= unsigned{maker_.of(factors[k])->kind == Margin::Kind::levels} << k;
    for (const auto [present, whole] : references_.choose(factors, with_levels)) {
      std::vector<Factor> kept;
      std::vector<bool> drops_reference;
      for (std::size_t k = 0; k < factors.size(); ++k) {
        if ((present >> k & 1) == 0) continue;
        kept.push_back(factors[k]);
        drops_reference.push_back(((with_levels & ~whole) >> k & 1) != 0);
      }
      add_factors(entry, kept, drops_reference);
    }
  }

  [[nodiscard]] int default_resolution(const Shape& shape) const {
    constexpr Index many_rows = 3000;
    if (shape.axes.size() == 1) return shape.others.empty() ? 32 : 12;
    return !shape.others.empty() ? 4 : maker_.sample().rows() < many_rows ? 12 : 24;
  }

  /// `owner` is the term that was written, and `term` it or one that it implies.
  void add_bands(const Term& owner, const Term& term, Index& count) {
    const Shape shape(term, maker_);
    const std::vector<int> resolutions = shape.resolutions();
    const int wanted = shape.resolution > 0 ? shape.resolution : default_resolution(shape);
    for (Index band = 0;
         band < std::ssize(resolutions) && (band == 0 || resolutions[band - 1] < wanted); ++band) {
      const std::shared_ptr<const Block> block = make_band(shape, band, maker_);
      if (!block) continue;
      Part part{block, text_of(owner), penalty_label(shape.key(), band), columns_of(owner)};
      part.band = band;
      for (Index j = 0; j < block->width(); ++j)
        part.names.push_back(join(part.term, "[", ++count, "]"));
      parts_.push_back(std::move(part));
    }
  }

  /// A surface s(a, b) has the curves s(a) and s(b) in it, unless they are terms of their own.
  void add_smooth(const Term& term) {
    Index count = 0;
    for (std::size_t k = 0; k < term.factors.size(); ++k) {
      if (term.factors[k].variables.size() < 2) continue;
      for (const Expression& variable : term.factors[k].variables) {
        Term curve = term;
        curve.factors[k].variables = {variable};
        if (take_implied(curve, term)) add_bands(term, curve, count);
      }
    }
    add_bands(term, term, count);
  }

  void add_missing_indicators() {
    for (const Index j : columns_to_indicate(formula_, parts_, maker_)) {
      const Expression column{maker_.schema().columns[j].name};
      const Term term{{{Factor::Kind::is_missing, {column}}}, formula_.has_dot};
      add_factors({term, &term}, term.factors, {false});
    }
  }

  const Formula& formula_;
  MarginMaker& maker_;
  const Coding& coding_;
  References references_;
  std::set<std::string> written_;               // Their identities.
  std::map<std::string, std::size_t> removed_;  // With their last places.
  std::vector<Part> parts_;
};

}  // namespace

std::string penalty_label(const std::string& key, Index band) { return join(key, " ", band); }

Formula every_column(const table::Schema& schema) {
  Formula formula{.has_dot = true};
  for (const table::Column& column : schema.columns)
    formula.terms.push_back({{{Factor::Kind::plain, {{column.name}}}}, true});
  return formula;
}

std::vector<Part> lay_out(const Formula& formula, MarginMaker& maker, const Coding& coding) try {
  return Builder(formula, maker, coding).run();
} catch (const Fault& fault) {
  formula.fail(fault);
}

}  // namespace ridgeback::formula
