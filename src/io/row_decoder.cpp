#include "io/row_decoder.hpp"

#include <algorithm>

#include "io/decimal.hpp"
#include "io/number.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

template <class Vectors>
bool has_quote(std::string_view text) {
  if (text.size() >= 64) return text.find('"') != std::string_view::npos;
  return Vectors::equal(text.data(), '"') << (64 - text.size()) != 0;
}

// Rare work stays out of line, and so out of the way of the loop over cells.
[[gnu::noinline]] bool read_any_number(std::string_view text, char mark, double& value) {
  const char* last = text.data() + text.size();
  return scan_number(text.data(), last, value, mark) == last;
}

[[gnu::noinline]] double keep_unquoted(std::string_view cell, const Dialect& dialect,
                                       table::Batch& batch) {
  return batch.keep(unquote(cell, dialect).text);
}

}  // namespace

RowDecoder::PassedOver RowDecoder::decode(const Piece& piece, table::Batch& batch) const {
  const ScannedText& text = piece.text;
  std::span records = text.records();
  PassedOver passed;
  if (!text.is_ascii() && !records.empty()) {
    const std::size_t begin = records[0].begin;
    require_utf8(text.text().substr(begin, text.end() - begin), file_, piece.first_line);
  }
  if (piece.is_last) records = records.first(records.size() - find_footnotes(piece, passed));
  // Blank lines get no room, or a wide table could ask for any amount.
  const std::size_t width = layout_.header.headings.size();
  const auto is_whole = [&](const Record& record) { return record.cells >= width; };
  batch.start(std::ranges::count_if(records, is_whole), std::ssize(columns_));
  with_vectors(
      [&]<class Vectors>(Vectors) { decode_rows<Vectors>(piece, records, batch, passed); });
  return passed;
}

template <class Vectors>
void RowDecoder::decode_rows(const Piece& piece, std::span<const Record> records,
                             table::Batch& batch, PassedOver& passed) const {
  const char* const text = piece.text.text().data();
  const std::size_t width = layout_.header.headings.size();
  const std::string_view header = layout_.header_text;
  const char mark = layout_.decimal_mark.value_or('.');
  Index rows = 0;
  for (const Record& record : records) {
    const std::string_view whole = piece.text.text(record);
    const bool is_usual = record.cells == width && width > 1 && !record.spans_lines &&
                          std::ssize(whole) <= table::longest_cell && whole[0] != '#' &&
                          (whole[0] != '\xEF' && whole != header);
    if (!is_usual && !is_row(piece, record, passed)) continue;
    const std::uint32_t* const ends = piece.text.cell_ends(record);
    const char* const begin = text + record.begin;
    double* cell = batch.row(rows);
    for (const table::Wanted& wanted : columns_) {
      const char* first = wanted.column == 0 ? begin : text + ends[wanted.column - 1] + 1;
      const char* last = text + ends[wanted.column];
      if (wanted.as_text || !read_short_decimal<Vectors>(first, last, mark, *cell)) {
        *cell = decode_cell<Vectors>({first, last}, wanted.as_text, batch);
      }
      ++cell;
    }
    batch.set_place(rows++, {piece.first_line + record.line});
  }
  batch.shorten(rows);
}

template <class Vectors>
double RowDecoder::decode_cell(std::string_view cell, bool as_text, table::Batch& batch) const {
  std::string_view inner = trimmed(cell);
  const bool is_quoted = inner.size() >= 2 && inner.front() == '"' && inner.back() == '"';
  if (is_quoted) inner = trimmed({inner.data() + 1, inner.size() - 2});
  if (inner.empty()) return table::missing_cell;
  if (!as_text && inner[0] >= '+' && inner[0] <= '9') {
    const char* first = inner.data();
    const char* last = first + inner.size();
    const char mark = layout_.decimal_mark.value_or('.');
    double value = 0;
    if ((inner.size() < cell.size() && read_short_decimal<Vectors>(first, last, mark, value)) ||
        read_long_decimal<Vectors>(first, last, mark, value) ||
        read_any_number(inner, mark, value)) {
      return value;
    }
  }
  if (is_quoted && has_quote<Vectors>(inner)) return keep_unquoted(cell, layout_.dialect, batch);
  return batch.borrow(inner);
}

[[gnu::noinline]] bool RowDecoder::is_row(const Piece& piece, const Record& record,
                                          PassedOver& passed) const {
  const ScannedText& text = piece.text;
  const Index line = piece.first_line + record.line;
  const std::size_t width = layout_.header.headings.size();
  std::string_view whole = text.text(record);
  if (whole.starts_with("\xEF\xBB\xBF")) whole.remove_prefix(3);
  if (record.cells <= 1 && trimmed(whole).empty()) return false;
  if (whole == layout_.header_text && width > 1) {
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
