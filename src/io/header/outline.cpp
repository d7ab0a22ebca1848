#include "io/header/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

/// 0, 1, 2, …: pandas' names for columns that have none.
bool is_numbering(std::span<const std::string> cells) {
  for (Index at = 0; at < std::ssize(cells); ++at) {
    if (whole_number(cells[at]) != at) return false;
  }
  return cells.size() >= 2;
}

/// Whether its values are two or more years in order, as above a table of statistics.
bool has_years(const TextRow& row, const Outline& outline) {
  std::vector<Index> years;
  for (Index column = 0; column < std::min(outline.width, row.size()); ++column) {
    if (!outline.holds_values[column]) continue;
    if (!is_year(row.cells[column])) return false;
    years.push_back(whole_number(row.cells[column]).value_or(0));
  }
  return years.size() >= 2 && years[0] != years[1] &&
         (std::ranges::is_sorted(years) || std::ranges::is_sorted(years, std::greater()));
}

/// Whether the first row's cell is found again in a different row, as a level is and a name is not.
bool recurs(std::span<const TextRow> rows, Index column) {
  const std::vector<std::string>& first = rows[0].cells;
  return !first[column].empty() && std::ranges::any_of(rows.subspan(1), [&](const TextRow& row) {
    if (column >= row.size() || row.cells[column] != first[column]) return false;
    return row.cells != first || first.size() == 1;
  });
}

[[noreturn]] void fail_ambiguous(const std::string& file, Index line, const std::string& doubt) {
  throw InvalidInput(file, ", line ", line, doubt, "\nhint: pass --header if this line names the ",
                     "columns, or --no-header if it is data");
}

}  // namespace

Outline::Outline(std::span<const TextRow> rows) : size(usual_size(rows)) {
  std::vector<const TextRow*> usual;
  for (const TextRow& row : rows) {
    if (row.size() != size) continue;
    usual.push_back(&row);
    width = std::max(width, row.filled_width());
  }
  std::vector<Index> values(width), texts(width);
  for (const TextRow* row : std::span(usual).subspan(usual.size() / 2)) {
    for (Index column = 0; column < width; ++column) {
      const Look look = look_of(row->cells[column]);
      if (look != Look::gap) ++(look == Look::value ? values : texts)[column];
    }
  }
  for (Index column = 0; column < width; ++column) {
    holds_values.push_back(values[column] > 0 && values[column] >= texts[column]);
  }
  value_columns = std::ranges::count(holds_values, true);
}

bool Outline::is_data(const TextRow& row) const {
  if (!fits(row) || row.is_comment()) return false;
  const Tally found = tally(row);
  return found.texts == 0 && (2 * found.values > value_columns || found.values > 2);
}

std::optional<Index> Outline::first_name(std::span<const TextRow> rows) const {
  for (Index column = 0; column < std::min(width, rows[0].size()); ++column) {
    const bool is_text = holds_values[column] && look_of(rows[0].cells[column]) == Look::text;
    if (is_text && !recurs(rows, column)) return column;
  }
  return std::nullopt;
}

Index width_without_margin(const TextRow& names, std::span<const TextRow> rows,
                           const Outline& outline, const Names& expected) {
  const Index full = std::max(outline.width, names.filled_width());
  Index width = full;
  for (Index column = full - 1; column > 0; --column) {
    const std::string& name = names.cells[column];
    Index filled = 0;
    Names spellings;
    for (const TextRow& row : rows) {
      if (column >= row.size() || row.cells[column].empty()) continue;
      ++filled;
      spellings.insert(row.cells[column]);
    }
    const bool is_one_remark = spellings.size() == 1 && is_remark(*spellings.begin());
    if (2 * filled >= std::ssize(rows) && !(name.empty() && is_one_remark)) break;
    if (expected.contains(name) && std::count(&names.cells[0], &name, name) == 0) break;
    if (name.empty() && (width == column + 1 || (filled == 0 && names.size() == outline.size)))
      width = column;
  }
  return width;
}

bool starts_with_names(std::span<const TextRow> rows, const Outline& outline, const Names& expected,
                       const std::string& file, std::vector<std::string>& notes) {
  const TextRow& first = rows[0];
  if (outline.value_columns == 0) {
    return std::ranges::none_of(std::views::iota(Index{0}, outline.width),
                                [&](Index column) { return recurs(rows, column); });
  }
  const Tally found = outline.tally(first);
  if (const std::optional<Index> column = outline.first_name(rows)) {
    if (found.values == 0) return true;
    fail_ambiguous(file, first.line,
                   fmt::format(", column {}: found the text {} in a line that also has numbers",
                               *column + 1, quote(first.cells[*column])));
  }
  if (rows.size() == 1) return false;

  const std::span cells = std::span(first.cells).first(outline.width);
  if (cells[0].empty() && is_numbering(cells.subspan(1))) return true;
  if (is_numbering(cells)) {
    const auto is_expected = [&](const std::string& cell) { return expected.contains(cell); };
    if (is_expected("0") && 2 * std::ranges::count_if(cells, is_expected) > outline.width)
      return true;
    const Index fractions = std::ranges::count(rows[1].cells, std::optional<Index>(), whole_number);
    if (outline.width > 5 || (outline.width > 2 && 2 * fractions > outline.width)) {
      fail_ambiguous(file, first.line, ": 0, 1, 2, … may be names or numbers");
    }
  }

  const auto is_of_years = [&](const TextRow& row) { return has_years(row, outline); };
  if (!is_of_years(first) || std::ranges::any_of(rows.subspan(1), is_of_years)) return false;
  if (found.values < 3) fail_ambiguous(file, first.line, ": the years may be names or numbers");
  notes.push_back(fmt::format(
      "the years on line {} are taken for names; pass --no-header if they are data", first.line));
  return true;
}

}  // namespace ridgeback::io
