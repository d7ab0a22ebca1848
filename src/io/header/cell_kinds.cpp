#include "io/header/cell_kinds.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "io/text.hpp"
#include "table/cells/affixes.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::io {
namespace {

using table::is_digit;

bool is_value(std::string_view cell) {
  while (cell.size() > 1 && (cell.ends_with('*') || cell.ends_with('#'))) cell.remove_suffix(1);
  constexpr std::array<std::string_view, 12> signs{"-", "+", "(", ")", "%", "$",
                                                   "€", "£", "¥", "−", " ", "\u00A0"};
  for (std::size_t before = 0;
       before != cell.size() && !(is_digit(cell[0]) && is_digit(cell.back()));) {
    before = cell.size();
    for (const std::string_view sign : signs) {
      if (cell.starts_with(sign)) cell.remove_prefix(sign.size());
      if (cell.ends_with(sign)) cell.remove_suffix(sign.size());
    }
    if (cell.empty()) return false;
  }
  if (cell.starts_with('.') || cell.starts_with(',')) cell.remove_prefix(1);
  if (cell.ends_with('.') || cell.ends_with('Z')) cell.remove_suffix(1);
  if (cell.empty() || !is_digit(cell.front()) || !is_digit(cell.back())) return false;
  for (std::size_t at = 0; at < cell.size(); ++at) {
    if (is_digit(cell[at])) continue;
    if (cell[at] == ' ') {  // Only before a group of thousands or a time of day.
      const std::string_view rest = cell.substr(at + 1);
      const std::size_t digits = std::ranges::find_if_not(rest, is_digit) - rest.begin();
      if (digits != 3 && !rest.substr(digits).starts_with(':')) return false;
    } else if (std::string_view(".,'/:-+eET\u00A0\u202F").find(cell[at]) == cell.npos) {
      return false;
    }
  }
  return true;
}

}  // namespace

Look look_of(std::string_view cell) {
  if (cell.empty()) return Look::gap;
  if (const std::size_t space = cell.rfind(' ');
      space != cell.npos && space > 0 && table::are_flags(cell.substr(space + 1)))
    cell = cell.substr(0, space);
  if (is_value(cell)) return Look::value;
  if (cell.find_first_not_of("-.:?*_=/\x1A") == std::string_view::npos) return Look::gap;
  constexpr std::array spellings{"na", "n/a", "#n/a", "n.a.", "<na>", "nan", "null", "none", "\\n"};
  const bool is_missing =
      cell.size() <= 4 && std::ranges::find(spellings, lower_case(cell)) != spellings.end();
  return is_missing ? Look::gap : Look::text;
}

bool is_remark(std::string_view cell) {
  if (cell.empty() || is_digit(cell[0])) return false;
  return look_of(cell) == Look::text || cell.find_first_not_of('*') == cell.npos;
}

Index TextRow::filled() const { return size() - std::ranges::count(cells, ""); }

Index TextRow::filled_width() const {
  Index width = size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool TextRow::is_comment() const {
  if (cells.empty() || !cells[0].starts_with('#')) return false;
  constexpr std::array<std::string_view, 6> errors{"#DIV/0!", "#VALUE!", "#REF!",
                                                   "#NAME?",  "#NUM!",   "#NULL!"};
  return look_of(cells[0]) == Look::text && std::ranges::count(errors, cells[0]) == 0;
}

bool TextRow::is_rule() const {
  const auto is_drawn = [](const std::string& cell) {
    return cell.size() >= 3 && cell.find_first_not_of("-=_+:|` ") == cell.npos;
  };
  return filled() > 0 && std::ranges::count_if(cells, is_drawn) == filled();
}

std::string TextRow::joined() const {
  std::string text;
  for (const std::string& cell : cells) {
    if (!cell.empty() && text.size() < 200) text += (text.empty() ? "" : " ") + cell;
  }
  return text;
}

std::optional<Index> whole_number(std::string_view cell) {
  Index number = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
  return error == std::errc() && end == cell.end() ? std::optional(number) : std::nullopt;
}

bool is_year(std::string_view cell) {
  const Index number = whole_number(cell).value_or(0);
  return number >= 1800 && number <= 2100;
}

Index usual_size(std::span<const TextRow> rows) {
  std::map<Index, Index> votes;
  Index usual = 0;
  for (const TextRow& row : rows) {
    Index values = 0;
    for (const std::string& cell : row.cells) {
      if (look_of(cell) == Look::value && 3 * ++values >= row.size()) break;
    }
    const bool has_values = values > 0 && (3 * values >= row.size() || row.size() > 20);
    votes[row.size()] += row.is_comment() ? 1 : has_values ? 16 : row.size() > 1 ? 4 : 2;
    if (votes[row.size()] > votes[usual]) usual = row.size();
  }
  Index end = 0;  // Of the usual rows, without remarks.
  for (const TextRow& row : rows) {
    if (row.size() != usual) continue;
    end = std::max<Index>(
        end, row.cells.rend() - std::find_if_not(row.cells.rbegin(), row.cells.rend(), is_remark));
  }
  const auto ends_there = [&](Look look) {
    return std::ranges::any_of(rows, [&](const TextRow& row) {
      return row.size() == end && look_of(row.cells.back()) == look;
    });
  };
  return end > 1 && end < usual && ends_there(Look::text) && ends_there(Look::value) ? end : usual;
}

Tally::Tally(std::span<const std::string> cells, const std::vector<bool>& holds_values) {
  const Index count = std::min(std::ssize(cells), std::ssize(holds_values));
  for (Index at = 0; at < count; ++at) {
    if (!holds_values[at]) continue;
    const Look look = look_of(cells[at]);
    values += look == Look::value ? 1 : 0;
    texts += look == Look::text ? 1 : 0;
  }
}

}  // namespace ridgeback::io
