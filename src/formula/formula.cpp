#include "formula/formula.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::formula {

using report::join;

const char* name_of(Transform transform) {
  constexpr std::array names{"none", "log", "log1p", "sqrt"};
  return names.at(static_cast<std::size_t>(transform));
}

double apply(Transform transform, double value) {
  if (transform == Transform::none) return value;
  if (transform == Transform::sqrt) return std::sqrt(value);
  return transform == Transform::log ? std::log(value) : std::log1p(value);
}

double invert(Transform transform, double value) {
  if (transform == Transform::none) return value;
  if (transform == Transform::sqrt) return value > 0 ? value * value : 0;
  return transform == Transform::log ? std::exp(value) : std::expm1(value);
}

bool is_in_domain(Transform transform, double value) {
  if (transform == Transform::none) return true;
  if (transform == Transform::sqrt) return !(value < 0);
  return !(value <= (transform == Transform::log ? 0 : -1));
}

std::string domain_complaint(Transform transform, double value) {
  const char* domain = transform == Transform::sqrt  ? "of 0 or more"
                       : transform == Transform::log ? "above 0"
                                                     : "above -1";
  return join(name_of(transform), "() needs values ", domain, ", and found ",
              report::general(value), "\nhint: mend the value, or fit ",
              value == 0 ? "with log1p() or sqrt()" : "without the transform");
}

double Formula::guard() const {
  const bool has_curve = std::ranges::any_of(terms, [](const Term& term) {
    return std::ranges::count(term.factors, Factor::Kind::smooth, &Factor::kind) > 0;
  });
  return written_guard.value_or(has_curve ? usual_guard : 0);
}

void Formula::fail(std::size_t place, const std::string& what, const std::string& hint) const {
  constexpr std::size_t context = 60;
  place = std::min(place, text.size());
  const auto is_inside_character = [&](std::size_t at) { return (text[at] & 0xC0) == 0x80; };
  std::size_t first = place > context ? place - context : 0;
  while (first < place && is_inside_character(first)) ++first;
  std::size_t position = 1;
  for (std::size_t at = 0; at < place; ++at) position += is_inside_character(at) ? 0 : 1;
  const std::string before =
      (first > 0 ? "…" : "") + report::printable(text.substr(first, place - first));
  throw InvalidInput("the formula, at character ", position, ": ", what, "\n  ", before,
                     report::printable(text.substr(place), context), "\n  ",
                     std::string(report::columns(before), ' '), "^\nhint: ", hint);
}

bool is_name_byte(char byte) {
  const auto lower = static_cast<char>(byte | 0x20);
  return (byte & 0x80) != 0 || (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') ||
         byte == '_' || byte == '.';
}

std::string text_of(const Variable& variable) {
  std::string name = variable.column;
  if (name == "." || (name[0] >= '0' && name[0] <= '9') ||
      !std::ranges::all_of(name, is_name_byte)) {
    name = "`";
    for (const char byte : variable.column) {
      if (byte == '`' || byte == '\\') name += '\\';
      name += byte;
    }
    name += '`';
  }
  if (variable.transform == Transform::none) return name;
  return join(name_of(variable.transform), "(", name, ")");
}

std::string text_of(const Factor& factor) {
  using enum Factor::Kind;
  std::string inner = text_of(factor.variables[0]);
  if (factor.kind == plain) return inner;
  if (factor.kind == levels) return join("C(", inner, ")");
  if (factor.kind == is_missing) return join("is.na(", inner, ")");
  if (factor.kind == power) return join("I(", inner, "^", factor.degree, ")");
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
