#include "terms/formula/basis/gaps.hpp"

#include <algorithm>
#include <set>

#include "terms/formula/basis/margin_maker.hpp"

namespace ridgeback::formula {
namespace {

/// The columns of a bound expression, by how it takes their gaps.
struct Uses {
  std::set<Index> needed;  ///< A gap leaves a step without a value.
  std::set<Index> asked;   ///< By is.na().

  void add(const Expression& step) {
    if (step.operation == Operation::is_missing) {
      for (const Expression* column : columns_in(step)) asked.insert(column->column);
      return;
    }
    if (step.operation == Operation::member) return;
    if (step.is_column() && step.reading != Expression::Reading::level) needed.insert(step.column);
    for (const Expression& operand : step.operands) add(operand);
  }
};

/// The column whose gaps are all that the factor tells, or are one of its levels.
std::optional<Index> column_told_by(const Factor& factor, const Binder& binder) {
  const Expression& variable = factor.variables[0];
  if (factor.kind == Factor::Kind::is_missing || binder.is_category(variable))
    return binder.position(variable);
  Uses uses;
  uses.add(binder.bind(variable));
  if (uses.asked.size() != 1 || columns_in(variable).size() != 1) return {};
  return *uses.asked.begin();
}

}  // namespace

std::vector<Index> columns_to_indicate(const Formula& formula, const std::vector<Part>& parts,
                                       const MarginMaker& maker) {
  const Binder& binder = maker.binder();
  const std::vector<table::Column>& columns = maker.schema().columns;
  std::set<Index> lacking;
  for (const Part& part : parts) {
    for (const auto& margin : part.block->margins()) {
      if (binder.is_category(margin->input)) continue;
      Uses uses;
      uses.add(margin->input);
      // Arithmetic that asks for a column's gaps has its own plan for them.
      for (const Index j : uses.needed) {
        if (columns[j].missing > 0 && !uses.asked.contains(j)) lacking.insert(j);
      }
    }
  }
  const std::set<Index> filled = lacking;
  for (const Term& term : formula.removed) {
    const Expression* column = term.indicated();
    if (column == nullptr || !binder.has(*column)) continue;
    const Index j = binder.position(*column);
    if (!filled.contains(j) && columns[j].is_category() && columns[j].missing > 0) {
      throw Fault(column->place, "a category's missing values are one of its levels",
                  "take this out, and fill those cells or drop their rows");
    }
    lacking.erase(j);
  }
  for (const Term& term : formula.terms) {
    // A product of levels spans each of its factors.
    const auto has_levels = [&](const Factor& factor) { return maker.has_levels(factor); };
    if (lacking.empty() || term.is_smooth() ||
        (term.factors.size() > 1 && !std::ranges::all_of(term.factors, has_levels)))
      continue;
    for (const Factor& factor : term.factors) {
      if (const std::optional<Index> j = column_told_by(factor, binder)) lacking.erase(*j);
    }
  }
  return {lacking.begin(), lacking.end()};
}

}  // namespace ridgeback::formula
