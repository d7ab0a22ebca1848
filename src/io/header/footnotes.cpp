// The notes below a table, and the remarks beside its rows.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/header/header.hpp"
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

bool is_surely_data(const TextRow& row, const Header& header) {
  if (!header.fits(row) || row.filled() == 0) return false;
  if (row.filled_width() > std::ssize(header.headings) && starts_like_note(row)) return false;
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
  return !header.fits(row) && found.texts > found.values;
}

}  // namespace

void Header::remember(std::span<const TextRow> rows) {
  const auto is_text = [](const std::string& cell) { return look_of(cell) == Look::text; };
  const Index width = std::ssize(headings);
  Index neighbours = 0;  // Rows that come straight after another.
  for (const TextRow& row : rows) {
    if (row.line == line) names = row.joined();
    if (row.line >= first_data_line) {
      neighbours += &row != rows.data() && (&row)[-1].line + 1 == row.line ? 1 : 0;
      if (row.filled_width() == width && !holds_values.back())
        last_cells.insert(row.cells[width - 1]);
    } else if (row.line == line || std::ranges::any_of(row.cells, is_text)) {
      top.insert(row.joined());
    }
  }
  is_double_spaced = neighbours == 0;
}

// A delimiter inside a cell makes a row too long as well, but it moves the last cell beyond the
// table and another into its place.
bool Header::fits(const TextRow& row) const {
  const Index width = std::ssize(headings);
  if (row.size() < width) return false;
  if (row.filled_width() <= width || row.size() == padded_size) return true;
  const auto may_be_remark = [](const std::string& cell) {
    return cell.empty() || is_remark(cell);
  };
  return std::ranges::all_of(std::span(row.cells).subspan(width), may_be_remark) &&
         Tally(row.cells, holds_values).texts == 0 &&
         (holds_values.back() || last_cells.contains(row.cells[width - 1]));
}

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
