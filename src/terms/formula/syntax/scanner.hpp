#pragma once

// The words, numbers, quotes and signs of a formula's text.

#include <optional>
#include <string>
#include <string_view>

#include "ridgeback/error.hpp"
#include "terms/formula/syntax/expression.hpp"

namespace ridgeback::formula {

/// What is wrong at a place in a formula. Formula::fail shows it to the user.
struct Fault : InvalidInput {
  Fault(std::size_t at, const std::string& what, std::string advice)
      : InvalidInput(what), place(at), hint(std::move(advice)) {}
  std::size_t place;
  std::string hint;
};

/// It borrows the text, and passes over white space. Its functions throw Fault.
class Scanner {
 public:
  explicit Scanner(const std::string& text);

  /// Of what comes next.
  std::size_t place();
  void return_to(std::size_t place) { at_ = place; }
  std::string_view rest() { return std::string_view(text_).substr(place()); }
  /// 0 at the end.
  char peek() { return text_[place()]; }

  bool take(std::string_view sign);
  void expect(std::string_view sign, const std::string& hint);
  /// Empty if no name comes next.
  std::string word();
  /// Takes `wanted` and then `sign`, or neither. The first of the signs == is no =.
  bool take_word(std::string_view wanted, std::string_view sign = "");
  /// Without a sign.
  double number();
  double positive_number();
  int whole_number(int most);
  /// What stands between the quote that comes next and its partner, with its escapes read.
  std::string quoted_text();

  [[noreturn]] void fail(const std::string& what, const std::string& hint);

 private:
  const std::string& text_;
  std::size_t at_ = 0;
};

/// The bytes of a name that needs no backticks, though it cannot start as a number does.
[[nodiscard]] bool is_name_byte(char byte);
[[nodiscard]] bool starts_number(std::string_view text);
/// TRUE, FALSE and pi, as R or NumPy spells them.
[[nodiscard]] std::optional<Expression> constant_named(std::string_view word);

/// Between these quotes, with escapes for them and for all that would not show.
[[nodiscard]] std::string in_quotes(std::string_view text, char quote);
/// A formula that parses, with its meaning unchanged, as it can be printed and typed again.
[[nodiscard]] std::string on_one_line(const std::string& formula);

}  // namespace ridgeback::formula
