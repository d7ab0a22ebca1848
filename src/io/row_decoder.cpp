#include "io/row_decoder.hpp"

#include <algorithm>

#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {

RowDecoder::PassedOver RowDecoder::decode(const Piece& piece, table::Batch& batch) {
  const ScannedText& text = piece.text;
  std::span records = text.records();
  PassedOver passed;
  if (!text.is_ascii() && !records.empty()) {
    const std::size_t begin = records[0].begin;
    require_utf8(text.text().substr(begin, text.end() - begin), file_, piece.first_line);
  }
  if (piece.is_last) records = records.first(records.size() - find_footnotes(piece, passed));
  const std::size_t width = layout_.header.headings.size();
  // In a table of one column, a blank line is a missing value, unless the table has ended.
  while (piece.is_last && !records.empty() && records.back().cells <= 1 &&
         trimmed(text.text(records.back())).empty())
    records = records.first(records.size() - 1);
  rows_.clear();
  for (const Record& record : records) {
    const std::string_view whole = text.text(record);
    const bool is_usual = record.cells == width && width > 1 && !record.spans_lines &&
                          std::ssize(whole) <= table::longest_cell && whole[0] != '#' &&
                          whole[0] != byte_order_mark[0] && !is_header(whole);
    if (is_usual || is_row(piece, record, passed)) rows_.push_back(&record);
  }
  batch.start(std::ssize(rows_), std::ssize(cells_.columns()));
  for (Index row = 0; row < batch.rows(); ++row)
    batch.set_place(row, {piece.first_line + rows_[row]->line});
  cells_.decode(text, rows_, batch);
  return passed;
}

bool RowDecoder::is_header(std::string_view row) const {
  const std::string& header = layout_.header_text;
  return row.starts_with(header[0]) && row == header;
}

bool RowDecoder::is_row(const Piece& piece, const Record& record, PassedOver& passed) const {
  const ScannedText& text = piece.text;
  const Index line = piece.first_line + record.line;
  const std::size_t width = layout_.header.headings.size();
  std::string_view whole = text.text(record);
  if (whole.starts_with(byte_order_mark)) whole.remove_prefix(byte_order_mark.size());
  if (record.cells <= 1 && trimmed(whole).empty()) return width == 1 && record.cells == 1;
  if (record.cells == 1 && width > 1 && TextRow{line, {std::string(whole)}}.is_rule()) return false;
  if (is_header(whole) && width > 1) {
    if (!passed.header) passed.header = line;
    return false;
  }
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
    return false;
  }
  if (record.spans_lines || std::ssize(whole) > table::longest_cell)
    require_sound_cells(piece, record);
  if (!fits && filled_width > 0) fail_width(piece, record);
  return fits;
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
  const char* hint = "complete the row, or remove it if it is a note or was cut short";
  if (record.cells > width) {
    hint = layout_.dialect.delimiter == ','
               ? "put quotes around text and numbers that hold a comma"
               : "put quotes around text that holds the delimiter, or name the --delimiter";
  }
  throw InvalidInput(file_, ", line ", piece.first_line + record.line, ": expected ",
                     counted(width, "cell"), " as on line ",
                     layout_.header.line.value_or(layout_.data.line), ", found ", record.cells,
                     " in ", quote(piece.text.text(record)), "\nhint: ", hint);
}

std::size_t RowDecoder::find_footnotes(const Piece& piece, PassedOver& passed) const {
  const std::span records = piece.text.records();
  std::size_t first = records.size();
  while (first > 0 && records[first - 1].end + footnote_bytes > piece.text.end()) --first;
  std::vector<TextRow> rows;
  for (const Record& record : records.subspan(first)) {
    TextRow& row = rows.emplace_back(piece.first_line + record.line);
    for (std::size_t column = 0; column < record.cells; ++column) {
      row.cells.push_back(unquote(piece.text.cell(record, column), layout_.dialect).text);
    }
  }
  const std::size_t count = count_footnotes(rows, layout_.header);
  if (count > 0) passed.footnotes = note_on_footnotes(std::span(rows).last(count));
  return count;
}

}  // namespace ridgeback::io
