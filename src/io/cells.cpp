#include "io/cells.hpp"

#include <algorithm>
#include <array>

#include "io/number.hpp"
#include "io/text.hpp"

namespace ridgeback::io {
namespace {

bool is_padding(char c) { return c == ' ' || c == '\t'; }

std::string_view trimmed(const char* first, const char* last) {
  first = std::find_if_not(first, last, is_padding);
  while (last > first && is_padding(last[-1])) --last;
  return {first, last};
}

}  // namespace

Cell cell_at(const char* first, const char* last, char delimiter) {
  while (first < last && *first != delimiter && is_padding(*first)) ++first;
  if (first == last || *first != '"') {
    const char* end = std::find(first, last, delimiter);
    return {trimmed(first, end), end};
  }
  const char* close = std::find(first + 1, last, '"');
  while (last - close > 1 && close[1] == '"') close = std::find(close + 2, last, '"');
  const char* end = std::find(close, last, delimiter);
  if (close == last || !trimmed(close + 1, end).empty()) {
    return {.text = {first, end}, .end = end, .is_malformed = true};
  }
  return {.text = trimmed(first + 1, close), .end = end, .is_quoted = true};
}

std::vector<std::string> split_cells(std::string_view record, char delimiter, std::size_t most) {
  std::vector<std::string> cells;
  const char* last = record.data() + record.size();
  for (const char* first = record.data(); cells.size() < most;) {
    const Cell cell = cell_at(first, last, delimiter);
    std::string& text = cells.emplace_back();
    for (std::size_t i = 0; i < cell.text.size(); ++i) {
      text += cell.text[i];
      if (cell.is_quoted && cell.text[i] == '"') ++i;
    }
    if (cell.end == last) break;
    first = cell.end + 1;
  }
  return cells;
}

std::optional<double> parse_number(std::string_view text) {
  double value = 0;
  const char* first = text.data();
  const char* last = first + text.size();
  if (text.empty() || scan_number(first, last, value) != last) return std::nullopt;
  return value;
}

bool is_missing(std::string_view text) {
  constexpr std::array spellings{"", "na", "n/a", "#n/a", "nan", "null", "none", "?"};
  return std::ranges::find(spellings, lower_case(text)) != spellings.end();
}

std::string_view advice_on_number(std::string_view text) {
  if (is_missing(text)) return "fill in the missing value or remove its row";
  if (text.starts_with('#'))
    return "mend the spreadsheet's error, or remove the line if it is a comment";
  double value = 0;
  const char* first = text.data();
  const char* last = first + text.size();
  if (fast_float::from_chars(first, last, value).ptr == last) {
    return "use a finite value, below 1.8e308 in size";
  }
  if (text.find_first_not_of("+-0123456789eE,.' ") == std::string_view::npos &&
      text.find_first_of(",' ") != std::string_view::npos) {
    return "write numbers with a decimal point, not a decimal comma, and no thousands separator";
  }
  if (text.starts_with("\u2212") || text.starts_with('(') || text.ends_with('-')) {
    return "write a negative number with a plain - in front";
  }
  if (text.find_first_of("0123456789") != std::string_view::npos) {
    return "write the number alone, without units or other text";
  }
  return "replace the text with a number in the digits 0 to 9";
}

}  // namespace ridgeback::io
