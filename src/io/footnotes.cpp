#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/header.hpp"
#include "io/text.hpp"

namespace ridgeback::io {
namespace {

bool starts_like_note(const TextRow& row) {
  const std::string first = lower_case(row.cells[0].substr(0, 40));
  if (row.is_comment() || (row.is_rule() && row.filled() == 1)) return true;
  if (first == "\x1A") return true;  // DOS's end of file.
  constexpr std::array starts{"source", "note", "footnote", "copyright", "©", "*", "("};
  return look_of(first) == Look::text &&
         (std::ranges::any_of(starts,
                              [&](const char* start) { return first.starts_with(start); }) ||
          first.ends_with(':') || first.find(": ") != std::string::npos);
}

bool fits(const TextRow& row, const Header& header) {
  const Index width = std::ssize(header.headings);
  return row.size() >= width && row.filled_width() <= width;
}

bool is_surely_data(const TextRow& row, const Header& header) {
  if (!fits(row, header) || row.filled() == 0) return false;
  const Tally found(row.cells, header.holds_values);
  if (found.texts > 0) return found.texts <= found.values && !starts_like_note(row);
  return found.values > 0 || row.filled() > 1 || header.headings.size() == 1;
}

/// As against a row that was cut short or has stray text, which has to be reported.
bool is_note(const TextRow& row, bool follows_gap, const Header& header) {
  const Tally found(row.cells, header.holds_values);
  if (starts_like_note(row)) return found.values < 2 || found.texts > 0;
  if (found.values > found.texts) return false;
  if (follows_gap) return true;
  if (header.headings.size() == 1) return false;
  const bool is_sentence = std::ranges::count(row.cells[0], ' ') >= 2;
  if (look_of(row.cells[0]) != Look::text) return false;
  if (row.filled() == 1) return is_sentence || header.holds_values[0];
  return !fits(row, header) && found.texts > found.values;
}

}  // namespace

std::size_t count_footnotes(std::span<const TextRow> last_rows, const Header& header) {
  std::size_t end = last_rows.size();
  while (end > 0 && !is_surely_data(last_rows[end - 1], header)) --end;
  if (end == 0) return 0;
  for (std::size_t at = end; at < last_rows.size(); ++at) {
    if (last_rows[at].filled() == 0) continue;
    if (is_note(last_rows[at], at > end, header)) return last_rows.size() - end;
    end = at + 1;
  }
  return 0;
}

std::string note_on_footnotes(std::span<const TextRow> footnotes) {
  const TextRow& first =
      *std::ranges::find_if(footnotes, [](const TextRow& row) { return row.filled() > 0; });
  return fmt::format("the table ends above line {}, where notes start with {}", first.line,
                     quote(first.joined()));
}

}  // namespace ridgeback::io
