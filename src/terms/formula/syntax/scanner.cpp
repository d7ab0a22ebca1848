#include "terms/formula/syntax/scanner.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>

#include "report/text.hpp"

namespace ridgeback::formula {
namespace {

using report::join;

constexpr std::string_view blanks = " \t\r\n", quotes = "`'\"";

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

std::string utf8_of(unsigned code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const auto byte = [&](unsigned mark, unsigned shift) {
    return static_cast<char>(mark | (code >> shift & 0x3fU));
  };
  if (code < 0x800) return {byte(0xc0, 6), byte(0x80, 0)};
  return {byte(0xe0, 12), byte(0x80, 6), byte(0x80, 0)};
}

/// Reads the escapes that report::spelled writes, and those of quotes and the backslash. Any other
/// backslash stands for itself, as in Python.
std::string unescaped(std::string_view text) {
  constexpr std::string_view letters = "nrt\\`'\"", meanings = "\n\r\t\\`'\"";
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at] == '\\' && at + 1 < text.size() ? text[at + 1] : ' ';
    const std::size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : 0;
    unsigned code = 0;
    if (const std::size_t found = letters.find(letter); found != letters.npos) {
      plain += meanings[found];
      ++at;
    } else if (digits > 0 && at + 2 + digits <= text.size() &&
               std::from_chars(&text[at + 2], &text[at + 2] + digits, code, 16).ptr ==
                   &text[at + 2] + digits &&
               (code < 0xd800 || code >= 0xe000)) {
      plain += utf8_of(code);
      at += 1 + digits;
    } else {
      plain += text[at];
    }
  }
  return plain;
}

}  // namespace

Scanner::Scanner(const std::string& text) : text_(text) {
  // A stray byte is spelled as the character of its number, and so does not come back.
  if (unescaped(in_quotes(text, '`')) != join("`", text, "`"))
    throw Fault(0, "it is not UTF-8", "convert it, or set the terminal to UTF-8");
}

std::size_t Scanner::place() {
  return at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size());
}

void Scanner::fail(const std::string& what, const std::string& hint) {
  throw Fault(place(), what, hint);
}

bool Scanner::take(std::string_view sign) {
  if (!rest().starts_with(sign)) return false;
  at_ += sign.size();
  return true;
}

void Scanner::expect(std::string_view sign, const std::string& hint) {
  if (!take(sign)) fail(join("expected ", sign), hint);
}

std::string Scanner::word() {
  const std::size_t first = place();
  while (is_name_byte(text_[at_])) ++at_;
  return text_.substr(first, at_ - first);
}

bool Scanner::take_word(std::string_view wanted, std::string_view sign) {
  const std::size_t first = at_;
  if (word() == wanted && !rest().starts_with("==") && take(sign)) return true;
  at_ = first;
  return false;
}

double Scanner::number() {
  const std::string_view text = rest();
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (!starts_number(text) || error != std::errc()) fail("expected a number", "write it in digits");
  if (is_name_byte(*end)) {
    fail("this is neither a number nor a name",
         "put `backticks` around a name that starts with a digit, and write a product with *");
  }
  if (text.size() > 1 && text[0] == '0' && is_digit(text[1]))
    fail("a number starts with 0", "put a date or a code in quotes, as in I(day > '2024-01-31')");
  at_ = end - text_.data();
  return value;
}

double Scanner::positive_number() {
  const std::size_t first = place();
  const double value = starts_number(rest()) ? number() : 0;
  if (value == 0) throw Fault(first, "expected a number above 0", "write it in digits");
  return value;
}

int Scanner::whole_number(int most) {
  const std::size_t first = place();
  const double value = positive_number();
  if (value != std::floor(value) || value > most)
    throw Fault(first, "this number cannot be used", join("give a whole one, 1 to ", most));
  return static_cast<int>(value);
}

std::string Scanner::quoted_text() {
  const std::size_t first = place();
  const char quote = text_[first];
  for (++at_; at_ < text_.size() && text_[at_] != quote; ++at_) {
    if (text_[at_] == '\\') ++at_;
  }
  if (at_ >= text_.size())
    throw Fault(first, "this quote never ends", join("close it with ", std::string{quote}));
  return unescaped(std::string_view(text_).substr(first + 1, at_++ - first - 1));
}

bool is_name_byte(char byte) {
  const auto lower = static_cast<char>(byte | 0x20);
  return (byte & 0x80) != 0 || (lower >= 'a' && lower <= 'z') || is_digit(byte) || byte == '_' ||
         byte == '.';
}

bool starts_number(std::string_view text) {
  if (text.starts_with('.')) text.remove_prefix(1);
  return !text.empty() && is_digit(text[0]);
}

std::optional<Expression> constant_named(std::string_view word) {
  if (word == "pi" || word == "np.pi")
    return Expression{.name = "pi", .operation = Operation::constant, .number = std::numbers::pi};
  const bool is_true = word == "TRUE" || word == "True";
  if (!is_true && word != "FALSE" && word != "False") return {};
  return Expression{.name = is_true ? "TRUE" : "FALSE",
                    .operation = Operation::constant,
                    .number = double(is_true),
                    .reading = Expression::Reading::truth};
}

std::string in_quotes(std::string_view text, char quote) {
  std::string inner;
  for (const char byte : text) {
    if (byte == quote || byte == '\\') inner += '\\';
    inner += byte;
  }
  return quote + report::spelled(inner) + quote;
}

std::string on_one_line(const std::string& formula) {
  Scanner scanner(formula);
  std::string line;
  for (std::size_t at = 0; at < formula.size();) {
    const char byte = formula[at];
    if (quotes.find(byte) == quotes.npos) {
      line += blanks.find(byte) == blanks.npos ? byte : ' ';
      ++at;
      continue;
    }
    scanner.return_to(at);
    line += in_quotes(scanner.quoted_text(), byte);
    at = formula.find_last_not_of(blanks, scanner.place() - 1) + 1;
  }
  return line;
}

}  // namespace ridgeback::formula
