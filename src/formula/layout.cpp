#include "formula/layout.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "formula/bands.hpp"
#include "report/text.hpp"

namespace ridgeback::formula {
namespace {

using report::join;

/// Chooses which factors of each term lose their first level, by the rule that patsy documents.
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

class Builder {
 public:
  Builder(const Formula& formula, MarginMaker& maker, const Coding& coding)
      : formula_(formula), maker_(maker), coding_(coding), references_(formula.has_intercept) {}

  std::vector<Part> run() && {
    for (const Term& term : formula_.terms) {
      check(term);
      written_.insert(Shape(term, maker_).key());
    }
    for (const Term& term : formula_.terms) {
      const bool is_smooth =
          std::ranges::count(term.factors, Factor::Kind::smooth, &Factor::kind) > 0;
      is_smooth ? add_smooth(term) : add_product(term);
    }
    add_missing_indicators();
    std::ranges::stable_partition(parts_,
                                  [](const Part& part) { return part.block->is_in_user_units(); });
    return std::move(parts_);
  }

 private:
  void check(const Term& term) const {
    using enum Factor::Kind;
    constexpr std::size_t most_factors = 8;
    const std::size_t place = term.factors.back().variables[0].place;
    if (term.factors.size() > most_factors)
      formula_.fail(place, join("a product has more than ", most_factors, " factors"),
                    "multiply fewer");
    if (Shape(term, maker_).axes.size() > 2)
      formula_.fail(place, "a term is smooth in more than two columns",
                    "add pairs, as in s(a, b) + s(a, c)");
    for (const Factor& factor : term.factors) {
      const bool takes_levels = factor.kind == plain || factor.kind == levels ||
                                (factor.kind == smooth && factor.period == 0);
      for (const Variable& variable : factor.variables) {
        if (!maker_.column(variable).is_category() ||
            (takes_levels && variable.transform == Transform::none))
          continue;
        formula_.fail(variable.place,
                      join(report::quote(variable.column), " is a category, and ",
                           report::spelled(text_of(factor)), " needs a number"),
                      "write the column's name alone");
      }
    }
  }

  [[nodiscard]] std::vector<Index> columns_of(const Term& term) const {
    std::set<Index> columns;
    for (const Factor& factor : term.factors) {
      for (const Variable& variable : factor.variables) columns.insert(maker_.position(variable));
    }
    return {columns.begin(), columns.end()};
  }

  /// As statsmodels names it.
  [[nodiscard]] std::string name_function(const Factor& factor, const Margin& margin,
                                          Index function, bool is_contrast) const {
    const table::Column& column = maker_.column(factor.variables[0]);
    std::string text =
        factor.kind == Factor::Kind::plain && factor.variables[0].transform == Transform::none
            ? column.name
            : text_of(factor);
    if (factor.kind == Factor::Kind::poly || factor.kind == Factor::Kind::raw_poly)
      return join(text, "[", function + 1, "]");
    if (margin.kind != Margin::Kind::levels) return text;
    const std::string level = column.is_category() ? column.levels[function]
                                                   : report::general(margin.knots[function], 15);
    return join(text, is_contrast ? "[T." : "[", level.empty() ? "missing" : level, "]");
  }

  void add_factors(const Term& term, const std::vector<Factor>& factors,
                   const std::vector<bool>& drops_first) {
    std::shared_ptr<const Block> block = make_product(factors, drops_first, maker_);
    if (block && coding_.most_levels && block->is_sparse())
      block = most_used(*block, maker_.sample(), *coding_.most_levels);
    if (!block) return;
    Part part{block, text_of(term),
              term.is_from_dot ? join(".", term.factors.size())
                               : penalty_label(Shape(term, maker_).key(), 0),
              columns_of(term)};
    for (Index cell : block->cells()) {
      std::string& name = part.names.emplace_back();
      for (std::size_t k = 0; k < factors.size(); ++k) {
        const Margin& margin = *block->margins()[k];
        report::append(name, k > 0 ? ":" : "",
                       name_function(factors[k], margin, cell % margin.width, drops_first[k]));
        cell /= margin.width;
      }
    }
    parts_.push_back(std::move(part));
  }

  void add_product(const Term& term) {
    const std::vector<Factor>& factors = term.factors;
    if (!coding_.by_reference) {
      // A penalty is to treat levels alike, but of two, one says all.
      const bool is_binary = factors.size() == 1 && formula_.has_intercept &&
                             maker_.has_levels(factors[0]) && maker_.of(factors[0])->width == 2;
      return add_factors(term, factors, std::vector<bool>(factors.size(), is_binary));
    }
    unsigned with_levels = 0;
    for (std::size_t k = 0; k < factors.size(); ++k)
      with_levels |= unsigned{maker_.of(factors[k])->kind == Margin::Kind::levels} << k;
    for (const auto [present, whole] : references_.choose(factors, with_levels)) {
      std::vector<Factor> kept;
      std::vector<bool> drops_first;
      for (std::size_t k = 0; k < factors.size(); ++k) {
        if ((present >> k & 1) == 0) continue;
        kept.push_back(factors[k]);
        drops_first.push_back(((with_levels & ~whole) >> k & 1) != 0);
      }
      add_factors(term, kept, drops_first);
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
      for (const Variable& variable : term.factors[k].variables) {
        Term curve = term;
        curve.factors[k].variables = {variable};
        if (written_.insert(Shape(curve, maker_).key()).second) add_bands(term, curve, count);
      }
    }
    add_bands(term, term, count);
  }

  void add_missing_indicators() {
    std::set<Index> used;
    for (const Part& part : parts_) used.insert(part.columns.begin(), part.columns.end());
    for (const Variable& variable : formula_.without_indicators) {
      if (!maker_.has(variable)) continue;
      if (const table::Column& column = maker_.column(variable);
          column.is_category() && column.missing > 0) {
        formula_.fail(variable.place, "a category's missing values are one of its levels",
                      "take this out, and fill those cells or drop their rows");
      }
      used.erase(maker_.position(variable));
    }
    for (const Index j : used) {
      const table::Column& column = maker_.schema().columns[j];
      const Term term{{{Factor::Kind::is_missing, {{column.name}}}}, formula_.has_dot};
      if (!column.is_category() && column.missing > 0 && !written_.contains(text_of(term)))
        add_factors(term, term.factors, {false});
    }
  }

  const Formula& formula_;
  MarginMaker& maker_;
  const Coding& coding_;
  References references_;
  std::set<std::string> written_;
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

std::vector<Part> lay_out(const Formula& formula, MarginMaker& maker, const Coding& coding) {
  return Builder(formula, maker, coding).run();
}

}  // namespace ridgeback::formula
