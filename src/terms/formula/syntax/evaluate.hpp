#pragma once

// The value of an expression, whose columns a Binder has placed, in a row of decoded cells.

#include <limits>
#include <optional>

#include "ridgeback/array.hpp"
#include "terms/formula/syntax/expression.hpp"

namespace ridgeback::formula {

inline double cell_at(const MatrixView& cells, Index row, Index column) {
  return static_cast<const double*>(cells.data)[row * cells.row_stride + column * cells.col_stride];
}

/// Stands for a result that is not finite though its operands were, such as log(0) or 1/0.
constexpr double undefined = -std::numeric_limits<double>::infinity();

/// NaN if a cell that it depends on is missing, and `undefined` if a step that it depends on is.
[[nodiscard]] double evaluate(const Expression& expression, const MatrixView& cells, Index row);

/// With every column at this value, and infinities as the arithmetic gives them.
[[nodiscard]] double evaluate_at(const Expression& expression, double value);

/// Why a row has no value.
struct Refusal {
  Index row, column;
  std::string reason;  ///< With a hint.
};
/// Nothing, unless the value is `undefined`.
[[nodiscard]] std::optional<Refusal> refusal_of(const Expression& expression,
                                                const MatrixView& cells, Index row);

}  // namespace ridgeback::formula
