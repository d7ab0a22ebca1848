#include "terms/formula/syntax/formula.hpp"

#include <algorithm>

#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::formula {

using report::join;

bool Term::is_smooth() const {
  return std::ranges::count(factors, Factor::Kind::smooth, &Factor::kind) > 0;
}

const Expression* Term::indicated() const {
  const Expression& variable = factors[0].variables[0];
  const bool is_indicator = factors.size() == 1 && factors[0].kind == Factor::Kind::plain &&
                            variable.operation == Operation::is_missing;
  return is_indicator && variable.operands[0].is_column() ? variable.operands.data() : nullptr;
}

double Formula::guard() const {
  return written_guard.value_or(std::ranges::any_of(terms, &Term::is_smooth) ? usual_guard : 0);
}

void Formula::fail(std::size_t place, const std::string& what, const std::string& hint) const {
  constexpr std::size_t context = 60;
  place = std::min(place, text.size());
  const auto is_inside_character = [&](std::size_t at) { return (text[at] & 0xC0) == 0x80; };
  std::size_t first = place > context ? place - context : 0;
  while (first < place && is_inside_character(first)) ++first;
  std::size_t position = 1;
  for (std::size_t at = 0; at < place; ++at) position += is_inside_character(at) ? 0 : 1;
  std::string line = text;
  std::ranges::replace_if(line, [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  const std::string before =
      (first > 0 ? "…" : "") + report::printable(line.substr(first, place - first));
  throw InvalidInput("the formula, at character ", position, ": ", what, "\n  ", before,
                     report::printable(line.substr(place), context), "\n  ",
                     std::string(report::columns(before), ' '), "^\nhint: ", hint);
}

std::string text_of(const Factor& factor) {
  using enum Factor::Kind;
  std::string inner = text_of(factor.variables[0]);
  if (factor.kind == plain) return inner;
  if (factor.reference) report::append(inner, ", Treatment(", text_of(*factor.reference), ")");
  if (factor.kind == levels) return join("C(", inner, ")");
  if (factor.kind == is_missing) return join("is.na(", inner, ")");
  if (factor.kind != smooth)
    return join("poly(", inner, ", ", factor.degree, factor.kind == poly ? ")" : ", raw=TRUE)");
  if (factor.variables.size() > 1) inner += ", " + text_of(factor.variables[1]);
  if (factor.period > 0) inner += ", period=" + report::general(factor.period, 12);
  if (factor.resolution > 0) report::append(inner, ", k=", factor.resolution);
  return join("s(", inner, ")");
}

std::string text_of(const Term& term) {
  std::string text;
  for (const Factor& factor : term.factors)
    report::append(text, text.empty() ? "" : ":", text_of(factor));
  return text;
}

}  // namespace ridgeback::formula
