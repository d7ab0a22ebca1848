#pragma once

#include <map>

#include "ridgeback/array.hpp"
#include "table/schema.hpp"
#include "terms/formula/syntax/expression.hpp"

namespace ridgeback::formula {

/// Finds the columns, levels and dates that an expression names in a schema, which it borrows.
class Binder {
 public:
  explicit Binder(const table::Schema& schema);

  [[nodiscard]] bool has(const Expression& column) const {
    return positions_.contains(column.name);
  }
  [[nodiscard]] Index position(const Expression& column) const {
    return positions_.at(column.name);
  }
  /// Whether it is a column alone, and that has levels.
  [[nodiscard]] bool is_category(const Expression& variable) const;

  /// The expression as evaluate() needs it. Throws Fault if it names no column, or asks of one what
  /// that cannot give. A category alone gives its levels' positions.
  [[nodiscard]] Expression bind(Expression variable) const;

  /// The position among a category's levels of a text, a number or a truth. Throws Fault.
  [[nodiscard]] Index level_named(const Expression& category, const Expression& level) const;

 private:
  void place_columns(Expression& expression) const;
  void bind_operands(Expression& step) const;
  void bind_number(Expression& operand, const Expression& step) const;
  bool bind_comparison(Expression& column, Expression& value, Operation operation) const;

  const table::Schema& schema_;
  std::map<std::string, Index> positions_;
};

/// The number that a level stands for, however it is written: 10, '10', TRUE or 'TRUE'.
[[nodiscard]] std::optional<double> value_named(const Expression& level);

}  // namespace ridgeback::formula
