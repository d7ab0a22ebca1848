#include "io/delimited/decimal_mark.hpp"

#include <algorithm>

#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

enum class Form { other, whole, point, comma, point_or_thousands };

/// As in 12,345,678.
bool is_grouped(std::string_view digits, char separator) {
  const std::size_t lead = digits.find(separator);
  if (lead == 0 || lead > 3 || digits[0] == '0' || (digits.size() - lead) % 4 != 0) return false;
  for (std::size_t at = lead; at < digits.size(); ++at) {
    if ((digits[at] == separator) != ((at - lead) % 4 == 0)) return false;
  }
  return true;
}

Form form_of(std::string_view cell) {
  if (look_of(cell) != Look::value) return Form::other;
  cell.remove_prefix(cell.find_first_of("0123456789.,"));
  cell = cell.substr(0, cell.find_last_of("0123456789") + 1);
  const std::size_t exponent = cell.find_first_of("eE");
  cell = cell.substr(0, exponent);
  if (cell.find_first_of("/:-T") != cell.npos) return Form::other;
  const std::size_t last = cell.find_last_of(".,");
  if (last == cell.npos) return Form::whole;
  const char mark = cell[last], other = mark == '.' ? ',' : '.';
  const std::string_view whole = cell.substr(0, last);
  if (exponent == cell.npos && whole.find(other) == cell.npos && is_grouped(cell, mark)) {
    if (whole.find(mark) != cell.npos) return mark == '.' ? Form::comma : Form::point;
    return mark == '.' ? Form::point_or_thousands : Form::other;
  }
  if (whole.find(mark) != cell.npos) return Form::other;  // A date, or a list.
  if (whole.find(other) != cell.npos && !is_grouped(whole, other)) return Form::other;
  return mark == '.' ? Form::point : Form::comma;
}

}  // namespace

std::optional<char> find_decimal_mark(std::span<const TextRow> rows, char delimiter,
                                      std::optional<char> usual, const std::string& file) {
  struct Evidence {
    Index points = 0, commas = 0, wholes = 0, texts = 0;
    const TextRow* doubtful = nullptr;
  };
  std::vector<Evidence> columns;
  for (const TextRow& row : rows) {
    columns.resize(std::max(columns.size(), row.cells.size()));
    for (Index at = 0; at < row.size() && !row.is_comment(); ++at) {
      const Form form = form_of(row.cells[at]);
      Evidence& column = columns[at];
      column.points += form == Form::point ? 1 : 0;
      column.commas += form == Form::comma ? 1 : 0;
      column.wholes += form == Form::whole ? 1 : 0;
      column.texts += form == Form::other && look_of(row.cells[at]) == Look::text ? 1 : 0;
      if (form == Form::point_or_thousands && !column.doubtful) column.doubtful = &row;
    }
  }
  std::erase_if(columns, [](const Evidence& column) {
    return column.texts > column.points + column.commas + column.wholes + (column.doubtful ? 1 : 0);
  });
  const bool has_points = std::ranges::any_of(columns, &Evidence::points);
  const bool has_commas = std::ranges::any_of(columns, &Evidence::commas);
  if (has_points && !has_commas) return '.';
  if (has_commas && !has_points && delimiter == ';') return ',';
  if (!has_points && usual && (usual == '.' ? !has_commas : delimiter != ',')) return usual;
  const auto is_in_doubt = [&](const Evidence& column) {
    if (has_points) return delimiter != ',' && column.points == 0;
    return has_commas ? column.commas == 0 : delimiter == ';';
  };
  for (const Evidence& column : columns) {
    if (column.doubtful == nullptr || !is_in_doubt(column)) continue;
    const std::string& cell =
        *std::ranges::find(column.doubtful->cells, Form::point_or_thousands, form_of);
    throw InvalidInput(file, ", line ", column.doubtful->line, ": the point in ", quote(cell),
                       " may mark decimals or thousands\nhint: pass --decimal . for decimals, or ",
                       "--decimal , for thousands");
  }
  return has_commas && !has_points ? std::optional(',') : std::nullopt;
}

}  // namespace ridgeback::io
