#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.hpp"

namespace ridgeback::io {

using Line = std::ptrdiff_t;  ///< Counted from 1, as an editor does.

/// One row's text without its line end. Quoted cells can make it span lines.
/// In a Block it is followed by its line end or a NUL, at which a parser may stop.
struct Record {
  std::string_view text;
  Line line;
};

/// Finds the records in text that starts at a record. A line ends with LF, CRLF or CR.
class RecordScanner {
 public:
  /// Unless `is_whole`, more text follows, and an unfinished last record is left unread.
  RecordScanner(std::string_view text, char delimiter, bool is_whole, Line first_line);

  /// False at the end, and at a record that does not end within the text.
  bool next(Record& record);

  [[nodiscard]] std::string_view unread() const { return text_.substr(position_); }
  [[nodiscard]] Line line() const { return line_; }

 private:
  /// Searches for one character, and remembers the answer until the scan has passed it.
  struct Lookahead {
    char wanted;
    std::size_t found;
  };

  std::size_t find(Lookahead& ahead, std::size_t from) const;
  std::size_t find_line_end(std::size_t from);
  [[nodiscard]] std::size_t after_line_end(std::size_t end) const;
  [[nodiscard]] bool starts_cell(std::size_t at) const;

  std::string_view text_;
  char delimiter_;
  bool is_whole_;
  Line line_;
  std::size_t position_ = 0;
  Lookahead feed_, carriage_return_, quote_;
};

/// Nothing but spaces, quotes and separators: how spreadsheets write an empty row.
[[nodiscard]] bool is_empty_row(std::string_view record);

/// Whole records and the text that they point into. Reusing a block reuses its memory.
struct Block {
  std::string text;
  std::vector<Record> records;
};

/// Cuts an input into blocks of whole records, which can then be parsed in any order.
class BlockReader {
 public:
  /// Drops a byte-order mark and the first `skipped_lines` lines.
  BlockReader(const std::string& file, Line skipped_lines);

  [[nodiscard]] const std::string& name() const { return input_.name(); }

  /// The text not yet handed out: all of it if `is_last()`. It starts at `line()`.
  [[nodiscard]] std::string_view ahead() const { return ahead_; }
  [[nodiscard]] bool is_last() const { return input_.exhausted(); }
  [[nodiscard]] Line line() const { return line_; }
  /// Doubles `ahead()`.
  void look_further();

  /// False when no records are left.
  bool next(char delimiter, Block& block);

 private:
  void fill(std::string& text, std::size_t kept);

  Input input_;
  std::string ahead_;
  Line line_ = 1;
};

}  // namespace ridgeback::io
