#pragma once

// A model formula, as R's and statsmodels' users write it. It is parsed, and never run.

#include <optional>
#include <string>
#include <vector>

#include "ridgeback/array.hpp"
#include "terms/formula/syntax/arithmetic.hpp"
#include "terms/formula/syntax/transform.hpp"

namespace ridgeback::formula {

/// The highest of a polynomial, and of an order of products.
constexpr int highest_degree = 20;
constexpr std::size_t most_factors = 8;  ///< In a product.

struct Factor {
  enum class Kind {
    plain,       ///< A number as it is, or the levels of a category or a condition.
    levels,      ///< C(x)
    poly,        ///< poly(x, degree): orthonormal on the training rows, as in R.
    raw_poly,    ///< poly(x, degree, raw=TRUE)
    smooth,      ///< s(x) or s(x, y)
    is_missing,  ///< is.na(x), where one indicator says all.
  };
  Kind kind = Kind::plain;
  std::vector<Expression> variables;
  int degree = 0;
  int resolution = 0;                   ///< k of s(); 0 for the default.
  double period = 0;                    ///< Of a cyclic s(); else 0.
  std::optional<Expression> reference;  ///< The level of C() that others are measured from.
};

/// A product of factors.
struct Term {
  std::vector<Factor> factors;
  /// It came from `.`. Those that did, and have equally many factors, share a penalty.
  bool is_from_dot = false;

  [[nodiscard]] bool is_smooth() const;
  /// The column a, if it is the condition is.na(a) alone; else null.
  [[nodiscard]] const Expression* indicated() const;
};

/// How far a guard lets a prediction leave the training targets' range, in widths of that range.
constexpr double usual_guard = 0.75;

struct Formula {
  std::string text;
  Expression target;  ///< The column.
  Transform transform;
  bool has_intercept = true;
  bool has_dot = false;
  std::vector<Term> terms;              ///< Distinct, in rising order of their number of factors.
  std::vector<Expression> named;        ///< The right side's columns, also after a minus.
  std::vector<Term> removed;            ///< By a minus, which also keeps them from being implied.
  std::optional<double> written_guard;  ///< 0 for `- guard()`.

  /// As written; else the usual one if there is an s(), and 0 for none.
  [[nodiscard]] double guard() const;

  /// Throws InvalidInput, showing the text with a mark under `place`.
  [[noreturn]] void fail(std::size_t place, const std::string& what, const std::string& hint) const;
  [[noreturn]] void fail(const Fault& fault) const { fail(fault.place, fault.what(), fault.hint); }
};

/// `others` are the columns that `.` stands for. Throws InvalidInput, pointing into the text.
[[nodiscard]] Formula parse(std::string text, const std::vector<std::string>& others = {},
                            const FindColumn& find = {});

/// Each as the parser reads it.
[[nodiscard]] std::string text_of(const Factor& factor);
[[nodiscard]] std::string text_of(const Term& term);

}  // namespace ridgeback::formula
