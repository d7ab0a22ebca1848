#include "io/workbook/spreadsheet.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>
#include <utility>

#include "io/delimited/decimal_mark.hpp"
#include "io/header/header.hpp"
#include "io/header/interruptions.hpp"
#include "io/text.hpp"
#include "io/workbook/workbook.hpp"
#include "ridgeback/error.hpp"
#include "table/arrow/typed_cells.hpp"
#include "table/cells/meaning.hpp"
#include "table/names.hpp"
#include "table/store/table.hpp"

namespace ridgeback::io {
namespace {

constexpr std::string_view compound_file_start = "\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

/// As in "AB", from 0.
std::string letters_of(Index column) {
  return (column < 26 ? "" : letters_of(column / 26 - 1)) + static_cast<char>('A' + column % 26);
}

class SheetSource final : public table::Source {
 public:
  SheetSource(Input& input, const OpenOptions& options)
      : file_(input.name()),
        decimal_mark_(options.decimal_mark),
        workbook_(file_, options.sheet, std::min(2e9, table::memory_allowed(options.memory) / 2)) {
    if (Zip zip(input); !read_xlsx(zip, workbook_) && !read_ods(zip, workbook_)) {
      throw InvalidInput(file_, " is a zip archive, but not an xlsx or ods workbook\nhint: unpack ",
                         "it and name the table inside; save an xlsb workbook as xlsx");
    }
    sheet_ = &workbook_.chosen(notes_);
    const auto [first, last] = std::ranges::minmax(sheet_->cells, {}, &Sheet::Cell::column);
    first_column_ = first.column;
    width_ = last.column - first.column + 1;
    end_row_ = std::min<Index>(sheet_->cells.back().row + 1, options.last_line);

    const Index sample = std::min<Index>(1000, (1 << 20) / width_);
    header_ = find_header(text_rows(options.skipped_lines.value_or(0), sample), options, file_);
    const auto is_expected = [&](const table::Heading& heading) {
      return std::ranges::find(options.expected_names, heading.name) !=
             options.expected_names.end();
    };
    // So far, the only note is that on the other sheets.
    if (!notes_.empty() && std::ranges::none_of(header_.headings, is_expected))
      header_.advice_on_names = "check the name and the sheet: " + notes_[0];
    notes_.insert(notes_.end(), header_.notes.begin(), header_.notes.end());
    first_row_ = header_.first_data_line - 1;
    note_margin();
    width_ = std::ssize(header_.headings);
    end_at_last_cell();
    const auto tail = text_rows(std::max(first_row_, end_row_ - sample), sample);
    if (const std::size_t count = count_footnotes(tail, header_); count > 0) {
      const auto footnotes = std::span(tail).last(count);
      notes_.push_back(note_on_footnotes(footnotes));
      end_row_ = footnotes[0].line - 1;
    }
    pass_over_unsaved_totals();
    find_interruptions();
    note_hidden();
    if (!options.decimal_mark) require_clear_points(sample, options.usual_mark);
  }

  [[nodiscard]] std::string name() const override { return file_; }
  [[nodiscard]] std::string describe(table::Place place) const override {
    return report::join(file_, ", sheet ", quote(sheet_->name), ", row ", place.line);
  }
  [[nodiscard]] const std::vector<table::Heading>& headings() const override {
    return header_.headings;
  }
  [[nodiscard]] bool has_names() const override { return header_.line.has_value(); }
  [[nodiscard]] std::string advice_on_names() const override { return header_.advice_on_names; }
  [[nodiscard]] std::vector<std::string> notes() const override { return notes_; }
  [[nodiscard]] std::optional<char> decimal_mark() const override { return decimal_mark_; }
  [[nodiscard]] bool can_reread() const override { return true; }
  [[nodiscard]] Index bytes_needed() const override { return workbook_.bytes(); }
  [[nodiscard]] double share_claimed() const override {
    return static_cast<double>(claimed_) / static_cast<double>(std::max<Index>(rows(), 1));
  }
  [[nodiscard]] std::unique_ptr<table::Reader> reader(
      const std::vector<table::Wanted>& columns) override {
    return std::make_unique<Reader>(*this, columns);
  }

 private:
  class Reader final : public table::Reader {
   public:
    Reader(SheetSource& source, const std::vector<table::Wanted>& wanted)
        : source_(source),
          columns_(std::ssize(wanted)),
          piece_rows_(table::rows_a_piece(columns_)),
          slots_(Workbook::most_columns, -1) {
      for (Index at = 0; at < columns_; ++at) slots_[source.first_column_ + wanted[at].column] = at;
    }

    bool claim() override {
      first_ = source_.claimed_;
      source_.claimed_ = std::min(source_.rows(), first_ + piece_rows_);
      return first_ < source_.rows();
    }
    void seek(Index piece) override { first_ = piece * piece_rows_; }

    void decode(table::Batch& batch) override {
      const Index top = source_.first_row_ + first_;
      batch.start(std::min(piece_rows_, source_.end_row_ - top), columns_);
      for (Index row = 0; row < batch.rows(); ++row) {
        std::fill_n(batch.row(row), columns_, table::missing_cell);
        batch.set_place(row, {top + row + 1});
      }
      for (const auto& [row, column, value] : source_.cells_in(top, top + batch.rows())) {
        if (slots_[column] < 0) continue;
        if (is_unsaved(value)) {
          throw InvalidInput(
              source_.describe({row + 1}), ", column ", letters_of(column),
              ": the file has a formula but not its result\nhint: open it in a ",
              "spreadsheet program, recalculate it (in LibreOffice, with ",
              "Ctrl+Shift+F9) and save it; or leave the column out with ",
              table::option({.names_flags = true}, "ignore",
                            source_.header_.headings[column - source_.first_column_].name));
        }
        batch.row(row - top)[slots_[column]] =
            table::is_text(value) ? batch.borrow(source_.workbook_.text(value)) : value;
      }
      Index kept = 0;
      for (Index row = 0; row < batch.rows(); ++row) {
        if (std::ranges::binary_search(source_.repeated_top_, top + row)) continue;
        if (kept < row) std::copy_n(batch.row(row), batch.stride(), batch.row(kept));
        ++kept;
      }
      batch.shorten(kept);
    }

   private:
    SheetSource& source_;
    Index columns_;
    Index piece_rows_;
    std::vector<Index> slots_;  // For each of the sheet's columns, its place in a batch.
    Index first_ = 0;
  };

  using Cells = std::ranges::subrange<std::deque<Sheet::Cell>::const_iterator>;

  [[nodiscard]] Index rows() const { return std::max<Index>(end_row_ - first_row_, 0); }

  [[nodiscard]] Cells cells_in(Index first_row, Index end_row) const {
    const auto from = [&](Index row) {
      return std::ranges::lower_bound(sheet_->cells, row, {}, &Sheet::Cell::row);
    };
    return {from(first_row), from(std::max(first_row, end_row))};
  }

  [[nodiscard]] std::string text_of(double cell) const {
    if (is_unsaved(cell)) return {};
    if (!table::is_text(cell)) return table::level_of(cell);
    constexpr const char* blanks = " \t\r\n";
    const std::string_view text = workbook_.text(cell);
    if (text.size() > 1000) return report::printable(text, 250);
    const std::size_t end = text.find_last_not_of(blanks) + 1;
    return std::string(text.substr(0, end).substr(std::min(text.find_first_not_of(blanks), end)));
  }

  /// Up to `count` rows as a text file would have them, from the first that has a cell.
  [[nodiscard]] std::vector<TextRow> text_rows(Index from, Index count) const {
    const Cells below = cells_in(from, end_row_);
    if (below.empty()) return {};
    const Index top = below.front().row;
    std::vector<TextRow> rows;
    for (Index row = top; row < std::min(top + count, end_row_); ++row) {
      rows.push_back({row + 1, std::vector<std::string>(width_)});
    }
    for (const auto& [row, column, value] : cells_in(top, top + std::ssize(rows))) {
      if (column - first_column_ < width_)
        rows[row - top].cells[column - first_column_] = text_of(value);
    }
    return rows;
  }

  /// Numbers stay text in a sheet when they are in another country's form, so there 1.250 is as
  /// doubtful as among semicolons.
  void require_clear_points(Index sample, std::optional<char> usual) const {
    std::vector<TextRow> rows = text_rows(first_row_, sample);
    if (rows.empty()) return;
    const Index top = rows[0].line - 1;
    for (const auto& [row, column, value] : cells_in(top, top + std::ssize(rows))) {
      if (column - first_column_ < width_ && !table::is_text(value))
        rows[row - top].cells[column - first_column_].clear();
    }
    static_cast<void>(find_decimal_mark(rows, ';', usual, file_));
  }

  /// A cell keeps its column whatever stands beside it, so one in the margin does no harm.
  void note_margin() {
    const Index end = first_column_ + std::ssize(header_.headings);
    const Cells cells = cells_in(first_row_, end_row_);
    const auto stray = std::ranges::find_if(cells, [&](auto& cell) { return cell.column >= end; });
    if (stray == cells.end()) return;
    notes_.push_back(report::join("cells to the right of the table, such as ",
                                  letters_of(stray->column), stray->row + 1, ", are passed over"));
  }

  void end_at_last_cell() {
    const auto cells = cells_in(first_row_, end_row_) | std::views::reverse;
    const auto last = std::ranges::find_if(
        cells, [&](auto& cell) { return cell.column - first_column_ < width_; });
    end_row_ = last == cells.end() ? first_row_ : last->row + 1;
  }

  /// Up to three last rows that have formulas without results and no value, below one that has.
  void pass_over_unsaved_totals() {
    const auto has_value = [](const Sheet::Cell& cell) { return !table::is_text(cell.value); };
    const auto cells = cells_in(first_row_, end_row_) | std::views::reverse;
    const auto last = std::ranges::find_if(cells, has_value);
    if (last == cells.end()) return;
    const Cells below = cells_in(last->row + 1, end_row_);
    Index rows = 0, row = -1;
    for (const Sheet::Cell& cell : below) {
      if (is_unsaved(cell.value) && std::exchange(row, cell.row) != cell.row) ++rows;
    }
    if (rows == 0 || rows > 3 || row + 1 != end_row_) return;
    const Index first = std::ranges::find_if(below, is_unsaved, &Sheet::Cell::value)->row;
    notes_.push_back(report::join("the table ends above row ", first + 1,
                                  ", which has formulas without results and no number"));
    end_row_ = first;
    end_at_last_cell();
  }

  void find_interruptions() {
    Interruptions lines(header_, file_);
    for (Index row = first_row_; row < end_row_ && width_ > 1;) {
      const Cells cells = cells_in(row, row + 1);
      if (cells.empty()) {
        lines.pass({row + 1});
        const Cells below = cells_in(row, end_row_);
        row = below.empty() ? end_row_ : below.front().row;
        continue;
      }
      const auto is_value = [&](const Sheet::Cell& cell) {
        const Index column = cell.column - first_column_;
        return column > 0 && column < width_ && !table::is_text(cell.value);
      };
      // Most rows need not become text. Years may be names, if the row starts as the header does.
      const double first = cells.front().value;
      const bool may_be_header =
          table::is_text(first) && text_of(first) == header_.headings[0].name;
      if (!may_be_header && std::ranges::any_of(cells, is_value)) {
        lines.pass_row();
      } else {
        const TextRow line = std::move(text_rows(row, 1)[0]);
        const bool is_row = !may_be_header && line.joined() != header_.names &&
                            lines.is_plain_row([&](Index at) { return look_of(line.cells[at]); });
        is_row ? lines.pass_row() : lines.pass(line);
        if (!is_row && lines.repeats_top(line)) repeated_top_.push_back(row);
      }
      ++row;
    }
    if (repeated_top_.empty()) return;
    notes_.push_back(report::join("the header comes again on row ", repeated_top_[0] + 1,
                                  ", and is passed over"));
  }

  /// A filter is a way to look at a table, and says nothing of which rows are meant.
  void note_hidden() {
    const auto note = [&](const Sheet::Ranges& ranges, Index first, Index end, const char* noun,
                          auto name_of) {
      Index count = 0, example = end;
      for (const auto& [from, to] : ranges) {
        if (std::min(to, end) <= std::max(from, first)) continue;
        count += std::min(to, end) - std::max(from, first);
        example = std::min(example, std::max(from, first));
      }
      if (count == 0) return;
      notes_.push_back(report::join("the sheet hides ", counted(count, noun), ", starting at ",
                                    name_of(example), "; what is hidden is read like the rest"));
    };
    note(sheet_->hidden_rows, first_row_, end_row_, "row", [](Index row) { return row + 1; });
    note(sheet_->hidden_columns, first_column_, first_column_ + width_, "column", letters_of);
  }

  std::string file_;
  std::optional<char> decimal_mark_;  // Of numbers that are stored as text.
  Workbook workbook_;
  const Sheet* sheet_ = nullptr;
  Header header_;
  std::vector<std::string> notes_;
  Index first_column_ = 0;  // Empty columns to the left are no part of the table.
  Index width_ = 0;
  Index first_row_ = 0;
  Index end_row_ = 0;
  std::vector<Index> repeated_top_;  // The rows between those that are no data.
  std::atomic<Index> claimed_ = 0;   // Rows.
};

}  // namespace

bool is_workbook(std::string_view start) {
  return start.starts_with("PK\x03\x04") || start.starts_with(compound_file_start);
}

std::unique_ptr<table::Source> open_spreadsheet(Input& input, const OpenOptions& options) {
  if (input.peek(8).starts_with(compound_file_start)) {
    throw InvalidInput(input.name(), " is in Excel's older format, xls, or has a password\nhint: ",
                       "save it as xlsx or CSV, without a password");
  }
  return std::make_unique<SheetSource>(input, options);
}

}  // namespace ridgeback::io
