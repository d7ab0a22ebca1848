#pragma once

// A model formula, as R's and statsmodels' users write it. It is parsed, and never run.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ridgeback/array.hpp"

namespace ridgeback::formula {

enum class Transform { none, log, log1p, sqrt };

[[nodiscard]] const char* name_of(Transform transform);
[[nodiscard]] double apply(Transform transform, double value);
[[nodiscard]] double invert(Transform transform, double value);
/// A missing value is in every domain.
[[nodiscard]] bool is_in_domain(Transform transform, double value);
/// As in "log() needs values above 0, and found -3", with a hint.
[[nodiscard]] std::string domain_complaint(Transform transform, double value);

/// A column, perhaps transformed.
struct Variable {
  std::string column;
  Transform transform = Transform::none;
  std::size_t place = 0;  ///< In the formula's text.
};

struct Factor {
  enum class Kind {
    plain,       ///< x: a number as it is, or a category's levels.
    levels,      ///< C(x)
    power,       ///< I(x^degree)
    poly,        ///< poly(x, degree): orthonormal on the training rows, as in R.
    raw_poly,    ///< poly(x, degree, raw=TRUE)
    smooth,      ///< s(x) or s(x, y)
    is_missing,  ///< is.na(x)
  };
  Kind kind = Kind::plain;
  std::vector<Variable> variables;
  int degree = 0;
  int resolution = 0;  ///< k of s(); 0 for the default.
  double period = 0;   ///< Of a cyclic s(); else 0.
};

/// A product of factors.
struct Term {
  std::vector<Factor> factors;
  /// It came from `.`. Those that did, and have equally many factors, share a penalty.
  bool is_from_dot = false;
};

/// How far a guard lets a prediction leave the training targets' range, in widths of that range.
constexpr double usual_guard = 0.75;

struct Formula {
  std::string text;
  Variable target;
  bool has_intercept = true;
  bool has_dot = false;
  std::vector<Term> terms;      ///< Distinct, in rising order of their number of factors.
  std::vector<Variable> named;  ///< The right side's columns, also after a minus.
  std::vector<Variable> without_indicators;  ///< Those in a `- is.na()`.
  std::optional<double> written_guard;       ///< 0 for `- guard()`.

  /// As written; else the usual one if there is an s(), and 0 for none.
  [[nodiscard]] double guard() const;

  /// Throws InvalidInput, showing the text with a mark under `place`.
  [[noreturn]] void fail(std::size_t place, const std::string& what, const std::string& hint) const;
};

/// `others` are the columns that `.` stands for. Throws InvalidInput, pointing into the text.
[[nodiscard]] Formula parse(std::string text, const std::vector<std::string>& others = {});

/// Each as the parser reads it, with backticks where a name needs them.
[[nodiscard]] std::string text_of(const Variable& variable);
[[nodiscard]] std::string text_of(const Factor& factor);
[[nodiscard]] std::string text_of(const Term& term);

/// The bytes of a name that needs no backticks, though it cannot start with a digit.
[[nodiscard]] bool is_name_byte(char byte);

}  // namespace ridgeback::formula
