#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeback::io {

struct Dialect {
  char delimiter = ',';  ///< ' ' is runs of blanks.
  /// A quote inside quotes is \" as R's write.table has it. It may always be doubled.
  bool escapes_quotes = false;
  /// Among runs of blanks, a single space is a part of its cell, as in New York.
  bool keeps_single_spaces = false;
};

/// Delimited text, and where its rows and cells end. A line ends with LF, CRLF or CR. A quote opens
/// only at the start of a cell, so 5" is text. Reusing it reuses its memory.
class ScannedText {
 public:
  /// A row or a blank line.
  struct Record {
    std::uint32_t begin, end;  ///< Without the line end.
    std::uint32_t first_cell, cells;
    std::uint32_t line;  ///< How many lines the scan had passed.
    bool spans_lines;
  };

  /// This many bytes can be read on either side of the text.
  static constexpr std::size_t margin = 64;

  /// Keeps the text that is there.
  char* resize(std::size_t size);
  /// Gives the last line of a file its line end, if it has none.
  void end_last_line();
  [[nodiscard]] std::string_view text() const { return {bytes_.data() + margin, size_}; }

  /// Finds the records that start in [from, limit), given that one starts at `from`. Returns false
  /// if the text ends before the last of them does.
  bool scan(std::size_t from, std::size_t limit, const Dialect& dialect);

  [[nodiscard]] std::span<const Record> records() const { return records_; }
  /// Where the next record starts, and how many lines lie between `from` and there.
  [[nodiscard]] std::size_t end() const { return end_; }
  [[nodiscard]] std::size_t lines() const { return lines_; }
  /// If so, the records are ASCII.
  [[nodiscard]] bool is_ascii() const { return is_ascii_; }

  [[nodiscard]] const std::uint32_t* cell_ends(const Record& record) const {
    return cell_ends_.get() + record.first_cell;
  }
  [[nodiscard]] std::string_view text(const Record& record) const {
    return {text().data() + record.begin, record.end - record.begin};
  }
  /// With its quotes and padding.
  [[nodiscard]] std::string_view cell(const Record& record, std::size_t column) const {
    const std::uint32_t* ends = cell_ends(record);
    return {text().data() + (column == 0 ? record.begin : ends[column - 1] + 1),
            text().data() + ends[column]};
  }

 private:
  template <class Vectors>
  bool scan_with(std::size_t from, std::size_t limit, const Dialect& dialect);

  std::vector<char> bytes_ = std::vector<char>(2 * margin);
  std::size_t size_ = 0;
  std::unique_ptr<std::uint32_t[]> cell_ends_;  // Left untouched where there are fewer cells.
  std::size_t most_cells_ = 0;
  std::vector<Record> records_;
  std::size_t end_ = 0, lines_ = 0;
  bool is_ascii_ = true;
};

[[nodiscard]] inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

/// The length of the first line with its end; all of the text if it has none.
[[nodiscard]] std::size_t line_length(std::string_view text);

/// What a cell says. One with text after its closing quote is taken as it stands.
struct Unquoted {
  std::string text;
  bool is_quoted = false;
  bool is_malformed = false;
};
[[nodiscard]] Unquoted unquote(std::string_view cell, const Dialect& dialect);

}  // namespace ridgeback::io
