#include "io/delimited/row_decoder.hpp"

#include <algorithm>

#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

constexpr std::size_t most_head_lines = 100;

}  // namespace

RowDecoder::PassedOver RowDecoder::decode(const Piece& piece, table::Batch& batch) {
  const ScannedText& text = piece.text;
  PassedOver passed;
  const std::span records = records_in_table(piece, passed);
  if (!text.is_ascii() && !records.empty()) {
    const std::size_t begin = records[0].begin;
    const std::size_t end =
        layout_.last_line == OpenOptions::no_last_line ? text.end() : records.back().end;
    require_utf8(text.text().substr(begin, end - begin), file_, piece.first_line);
  }
  const std::size_t width = layout_.header.headings.size();
  rows_.clear();
  const Record* misfit = nullptr;  // It is reported at the next row, as it may be a table's title.
  for (const Record& record : records) {
    const std::string_view whole = text.text(record);
    if (is_plain_row(piece, record)) {
      if (!passed.tail) passed.tail = fresh_;
      passed.tail->pass_row();
      if (misfit != nullptr) break;
    } else {
      const TextRow line = text_row(piece, record);
      if (passed.tail) {
        passed.tail->pass(line);
      } else if (passed.head.size() < most_head_lines) {
        passed.head.push_back(line);
      }
      if (width > 1 && fresh_.repeats_top(line)) {
        if (!passed.header && line.joined() == layout_.header.names) passed.header = line.line;
        continue;
      }
    }
    const bool is_usual = record.cells == width && width > 1 && !record.spans_lines &&
                          std::ssize(whole) <= table::longest_cell && whole[0] != '#';
    const Line kind = is_usual ? Line::row : kind_of(piece, record, passed);
    if (kind == Line::row) rows_.push_back(&record);
    if (kind == Line::misfit && misfit == nullptr) misfit = &record;
  }
  if (misfit != nullptr) fail_width(piece, *misfit);
  batch.start(std::ssize(rows_), std::ssize(cells_.columns()));
  for (Index row = 0; row < batch.rows(); ++row)
    batch.set_place(row, {piece.first_line + rows_[row]->line});
  cells_.decode(text, rows_, batch);
  return passed;
}

// Names that are years look like values, so a line is also known by how it starts.
bool RowDecoder::may_be_header(const ScannedText& text, const Record& record) const {
  const std::string_view whole = text.text(record), header = layout_.header_text;
  if (header.empty() || (whole[0] != header[0] && whole[0] != byte_order_mark[0])) return false;
  const std::string_view first = text.cell(record, 0);
  return whole == header || whole.starts_with(byte_order_mark) ||
         (!trimmed(first).empty() && header.starts_with(whole.substr(0, first.size() + 1)));
}

bool RowDecoder::is_plain_row(const Piece& piece, const Record& record) const {
  const auto look_at = [&](Index column) {
    std::string_view cell = trimmed(piece.text.cell(record, column));
    if (cell.size() >= 2 && cell[0] == '"') cell = trimmed(cell.substr(1, cell.size() - 2));
    const bool is_number = !cell.empty() && cell[0] >= '+' && cell[0] <= '9' &&
                           cell.back() >= '0' && cell.back() <= '9';
    return is_number ? Look::value : look_of(cell);
  };
  const std::size_t width = layout_.header.headings.size();
  return width == 1 || (record.cells >= width && fresh_.is_plain_row(look_at) &&
                        !may_be_header(piece.text, record));
}

TextRow RowDecoder::text_row(const Piece& piece, const Record& record) const {
  TextRow row{piece.first_line + record.line};
  const std::size_t cells = std::min<std::size_t>(record.cells, table::most_columns + 1);
  for (std::size_t column = 0; column < cells; ++column) {
    std::string_view cell = piece.text.cell(record, column);
    if (cell.starts_with(byte_order_mark)) cell.remove_prefix(byte_order_mark.size());
    row.cells.push_back(unquote(cell, layout_.dialect).text);
  }
  return row;
}

RowDecoder::Line RowDecoder::kind_of(const Piece& piece, const Record& record,
                                     PassedOver& passed) const {
  const ScannedText& text = piece.text;
  const Index line = piece.first_line + record.line;
  const std::size_t width = layout_.header.headings.size();
  std::string_view whole = text.text(record);
  if (whole.starts_with(byte_order_mark)) whole.remove_prefix(byte_order_mark.size());
  if (record.cells <= 1 && trimmed(whole).empty())
    return width == 1 && record.cells == 1 ? Line::row : Line::no_row;
  if (record.cells == 1 && width > 1 && TextRow{line, {std::string(whole)}}.is_rule())
    return Line::no_row;
  const auto is_empty = [&](std::size_t column) {
    const std::string_view cell = trimmed(text.cell(record, column));
    return cell.empty() || cell == "\"\"";
  };
  std::size_t filled_width = record.cells;
  while (filled_width > 0 && is_empty(filled_width - 1)) --filled_width;
  const bool fits = record.cells >= width && filled_width <= width;
  if (whole.starts_with('#') && !whole.starts_with("#N/A") &&
      (!fits || (whole.starts_with("# ") &&
                 (layout_.header.holds_values[0] || (filled_width == 1 && width > 1))))) {
    if (!passed.comment) passed.comment = line;
    return Line::no_row;
  }
  if (record.spans_lines || std::ssize(whole) > table::longest_cell)
    require_sound_cells(piece, record);
  if (fits) return Line::row;
  if (filled_width == 0) return Line::no_row;
  if (!ends_in_remark(piece, record)) return Line::misfit;
  if (!passed.remark) passed.remark = line;
  return Line::row;
}

bool RowDecoder::ends_in_remark(const Piece& piece, const Record& record) const {
  const Header& header = layout_.header;
  if (!header.fits(text_row(piece, record))) return false;
  // Where words follow text and a space, as in Paris, Texas, they may be the rest of the cell.
  return header.holds_values.back() || record.cells == header.padded_size ||
         (layout_.dialect.delimiter != ' ' &&
          !piece.text.cell(record, header.headings.size()).starts_with(' '));
}

void RowDecoder::require_sound_cells(const Piece& piece, const Record& record) const {
  const Index line = piece.first_line + record.line;
  for (Index column = 0; column < record.cells; ++column) {
    const std::string_view cell = trimmed(piece.text.cell(record, column));
    if (std::ssize(cell) > table::longest_cell) fail_long_cell(file_, line, column);
    // A stray quote must not swallow the rows up to the next one.
    const bool is_simple = !cell.starts_with('"') || cell.find('"', 1) == cell.size() - 1;
    if (!is_simple && line_length(cell) < cell.size() &&
        unquote(cell, layout_.dialect).is_malformed) {
      throw InvalidInput(file_, ", line ", line, ", column ", column + 1, ": the quote in ",
                         quote(cell), " closes on a later line, in the middle of a cell\n",
                         "hint: close it; inside quotes, write a quote twice");
    }
  }
}

void RowDecoder::fail_width(const Piece& piece, const Record& record) const {
  const Index width = std::ssize(layout_.header.headings);
  const Index line = piece.first_line + record.line;
  const TextRow row = text_row(piece, record);
  std::string hint = "complete the row, or remove it if it was cut short";
  if (std::ranges::count(row.cells, Look::value, look_of) == 0 &&
      std::ranges::count(layout_.header.holds_values, true) > 0) {
    hint = report::join("if notes or a second table start here, pass --last-line ", line - 1,
                        "; if it heads a group of rows, give the groups a column");
  } else if (record.cells > width) {
    hint = layout_.dialect.delimiter == ','
               ? "put quotes around text and numbers that hold a comma"
               : "put quotes around text that holds the delimiter, or name the --delimiter";
    hint += "; remove a remark after the last cell";
  }
  throw InvalidInput(file_, ", line ", line, ": expected ", counted(width, "cell"), " as on line ",
                     layout_.header.line.value_or(layout_.data.line), ", found ", record.cells,
                     " in ", quote(piece.text.text(record)), "\nhint: ", hint);
}

std::span<const RowDecoder::Record> RowDecoder::records_in_table(const Piece& piece,
                                                                 PassedOver& passed) const {
  std::span records = piece.text.records();
  const auto below =
      std::ranges::upper_bound(records, layout_.last_line - piece.first_line, {},
                               [](const Record& record) { return Index{record.line}; });
  if (!piece.is_last && below == records.end()) return records;
  records = {records.begin(), below};
  std::size_t first = records.size();
  while (first > 0 && records[first - 1].end + footnote_bytes > records.back().end) --first;
  std::vector<TextRow> rows;
  for (const Record& record : records.subspan(first)) rows.push_back(text_row(piece, record));
  const std::size_t count = count_footnotes(rows, layout_.header);
  if (count > 0) passed.footnotes = note_on_footnotes(std::span(rows).last(count));
  records = records.first(records.size() - count);
  // In a table of one column, a blank line is a missing value, unless the table has ended.
  while (!records.empty() && records.back().cells <= 1 &&
         trimmed(piece.text.text(records.back())).empty())
    records = records.first(records.size() - 1);
  return records;
}

}  // namespace ridgeback::io
