#pragma once

// Parses what stands inside a formula's functions, where the signs mean arithmetic.

#include <functional>

#include "terms/formula/syntax/scanner.hpp"

namespace ridgeback::formula {

/// The table's own spelling of a name, if it has such a column.
using FindColumn = std::function<std::optional<std::string>(const std::string&)>;

/// It borrows the scanner. Its functions throw Fault.
class Arithmetic {
 public:
  explicit Arithmetic(Scanner& scanner, FindColumn find = {})
      : scanner_(scanner), find_(std::move(find)) {}

  Expression expression();
  /// A column or a call. That is what a term may be, as there the signs combine terms.
  Expression variable();

 private:
  Expression operators_from(Precedence loosest);
  Expression operand();
  Expression membership(Expression left, std::size_t place);
  Expression function(const std::string& name, std::size_t place);
  [[nodiscard]] Expression column(const std::string& name, std::size_t place) const;

  /// The signs that stand within one pair of brackets.
  struct Signs {
    int comparisons = 0;
    std::optional<std::size_t> joint;  ///< The place of an & or |.
    bool are_only_rs = false;          ///< Python lacks one of them.
  };

  Scanner& scanner_;
  FindColumn find_;
  Signs signs_;
  int depth_ = 0;
};

/// A whole text that text_of wrote. Throws Fault.
[[nodiscard]] Expression parse_expression(const std::string& text);

}  // namespace ridgeback::formula
