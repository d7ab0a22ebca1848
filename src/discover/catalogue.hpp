#pragma once

// The terms that the automatic search may choose from, on one sample.

#include <map>

#include "discover/growing_fit.hpp"
#include "discover/screen.hpp"
#include "terms/formula/basis/bands.hpp"

namespace ridgeback::formula {

/// The search reads at most this many levels of a category.
constexpr Index most_searched_levels = 1000;

/// A term, whose bands are made as they are asked for.
struct Candidate {
  Term term;                   ///< Without factors for `.`
  std::vector<Index> columns;  ///< By their places in the catalogue.
  /// The log evidence that it has to bring: it is one of many that are tried.
  double price = 0;
  std::vector<Group> bands;
  std::vector<int> resolutions;  ///< The k of each band.
  Index bands_tried = 0;
};

/// It borrows the schema and the sample. Its candidates stay where they are.
class Catalogue {
 public:
  Catalogue(const table::Schema& schema, const Sample& sample);

  [[nodiscard]] const Sample& sample() const { return maker_.sample(); }
  [[nodiscard]] MarginValues& margins() { return margins_; }
  [[nodiscard]] const Screen& screen() const { return screen_; }
  /// Of a table with very many, those most related to the target.
  [[nodiscard]] Index columns() const { return std::ssize(columns_); }

  /// Every column as it is, under one penalty; null if that is too wide to search with.
  Candidate* dot();
  /// The column as it is, first; then its being missing, a curve, a logarithm, a code and cycles.
  const std::vector<Candidate*>& forms_of(Index column);
  /// How a column enters a pair unless the model has it as a code or a cycle.
  [[nodiscard]] Factor usual_factor(Index column) const;
  /// Null if the two have too many levels.
  Candidate* pair(Index first, const Factor& as_first, Index second, const Factor& as_second);

  /// Makes up to `count` bands, and returns how many there are.
  Index grow(Candidate& candidate, Index count);

 private:
  Candidate* add(Term term, std::vector<Index> columns, double price);
  [[nodiscard]] std::vector<Index> choose_columns();

  MarginMaker maker_;
  MarginValues margins_;
  std::vector<Index> columns_;
  Screen screen_;
  std::map<std::string, Candidate> candidates_;
  std::map<Index, std::vector<Candidate*>> forms_;
};

}  // namespace ridgeback::formula
