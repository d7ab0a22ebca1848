#include "io/delimited/scanned_text.hpp"

#include <algorithm>
#include <bit>

#include "io/delimited/vectors.hpp"

namespace ridgeback::io {
namespace {

/// Marks the bytes that follow marked ones, from one block of 64 to the next.
struct Following {
  Bits carry = 0;

  Bits operator()(Bits marked) {
    const Bits following = marked << 1 | carry;
    carry = marked >> 63;
    return following;
  }
};

template <class Vectors>
Bits blanks(const char* block) {
  return Vectors::equal(block, ' ') | Vectors::equal(block, '\t');
}

bool starts_cell(const char* text_start, const char* at, char delimiter) {
  for (; at > text_start; --at) {
    const char c = at[-1];
    if (c == delimiter || c == '\n' || c == '\r' || (delimiter == ' ' && c == '\t')) break;
    if (c != ' ' && c != '\t') return false;
  }
  return true;
}

/// Those of a block's quotes that open or close, found one by one.
[[gnu::noinline]] Bits active_quotes(const char* text_start, const char* block, Bits quotes,
                                     bool is_inside, Bits after_closing, char delimiter) {
  Bits active = 0;
  for (; quotes != 0; quotes &= quotes - 1) {
    const Bits bit = quotes & -quotes;
    if (is_inside) {
      after_closing = bit << 1;
    } else if (bit != after_closing &&
               !starts_cell(text_start, block + std::countr_zero(bit), delimiter)) {
      continue;
    }
    active |= bit;
    is_inside = !is_inside;
  }
  return active;
}

/// Writes eight at a time, also past the last, since a loop of varying length is mispredicted.
void write_positions(Bits bits, std::uint32_t offset, std::uint32_t* positions) {
  do {
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i, bits &= bits - 1) *positions++ = offset + std::countr_zero(bits);
  } while (bits != 0);
}

}  // namespace

char* ScannedText::resize(std::size_t size) {
  size_ = size;
  if (bytes_.size() < size + 2 * margin) bytes_.resize(size + 2 * margin);
  return bytes_.data() + margin;
}

void ScannedText::end_last_line() {
  if (size_ == 0 || text().back() == '\n') return;
  char* bytes = resize(size_ + 1);
  bytes[size_ - 1] = '\n';
}

bool ScannedText::scan(std::size_t from, std::size_t limit, const Dialect& dialect) {
  records_.clear();
  end_ = from;
  lines_ = 0;
  is_ascii_ = true;
  limit = std::min(limit, size_);
  if (from >= limit) return true;
  if (most_cells_ < size_ + margin) {
    most_cells_ = size_ + size_ / 4 + margin;
    cell_ends_ = std::make_unique_for_overwrite<std::uint32_t[]>(most_cells_);
  }
  std::fill_n(bytes_.data() + margin + size_, margin, 'x');
  return with_vectors(
      [&]<class Vectors>(Vectors) { return scan_with<Vectors>(from, limit, dialect); });
}

// What lies inside quotes is the running parity of the quotes, unless one of them turns out to open
// in the middle of a cell.
template <class Vectors>
bool ScannedText::scan_with(std::size_t from, std::size_t limit, const Dialect& dialect) {
  const char* const text = bytes_.data() + margin;
  const char delimiter = dialect.delimiter;
  const std::size_t size = size_;
  std::uint32_t* const cell_ends = cell_ends_.get();
  Following after_return, after_backslash, after_closing, after_break{1}, after_gap{1};
  const bool escapes_quotes = dialect.escapes_quotes;
  Bits in_quotes = 0;  // All ones or none.
  std::uint32_t cells = 0, lines = 0, first_cell = 0;
  for (std::size_t at = from; at < size; at += 64) {
    const char* block = text + at;
    if (!Vectors::is_ascii(block)) is_ascii_ = false;
    const Bits feeds = Vectors::equal(block, '\n'), returns = Vectors::equal(block, '\r');
    const Bits line_ends = returns | (feeds & ~after_return(returns));
    Bits delimiters = Vectors::equal(block, delimiter);
    if (delimiter == ' ') {
      if (dialect.keeps_single_spaces)
        delimiters &= blanks<Vectors>(block - 1) | blanks<Vectors>(block + 1);
      delimiters |= Vectors::equal(block, '\t');
    }
    const Bits breaks = delimiters | feeds | returns;
    const Bits cell_starts = after_break(breaks);

    Bits quotes = Vectors::equal(block, '"');
    if (escapes_quotes) quotes &= ~after_backslash(Vectors::equal(block, '\\'));
    Bits inside = in_quotes;
    if (quotes != 0) {
      inside ^= Vectors::running_parity(quotes);
      if ((quotes & inside & ~(cell_starts | quotes << 1 | after_closing.carry)) != 0)
          [[unlikely]] {
        quotes = active_quotes(text + from, block, quotes, in_quotes != 0, after_closing.carry,
                               delimiter);
        inside = Vectors::running_parity(quotes) ^ in_quotes;
      }
    }
    after_closing(quotes & ~inside);
    in_quotes = -(inside >> 63);

    Bits ends = (delimiters | line_ends) & ~inside;
    if (delimiter == ' ') ends &= ~after_gap(breaks & ~inside);
    write_positions(ends, at, cell_ends + cells);

    for (Bits left = line_ends & ~inside; left != 0; left &= left - 1) {
      const std::size_t end = at + std::countr_zero(left);
      const bool is_return = text[end] == '\r';
      if (is_return && end + 1 == size) return false;  // It may be the first half of CRLF.
      const Bits up_to_end = left ^ (left - 1);
      const std::uint32_t next_cell = cells + std::popcount(ends & up_to_end);
      const std::uint32_t next_line = lines + std::popcount(line_ends & up_to_end);
      Record& record = records_.emplace_back();
      record = {static_cast<std::uint32_t>(end_),
                static_cast<std::uint32_t>(end),
                first_cell,
                next_cell - first_cell,
                static_cast<std::uint32_t>(lines_),
                next_line > lines_ + 1};
      first_cell = next_cell;
      lines_ = next_line;
      end_ = end + (is_return && text[end + 1] == '\n' ? 2 : 1);
      if (end_ >= limit) return true;
    }
    cells += std::popcount(ends);
    lines += std::popcount(line_ends);
  }
  return false;
}

std::size_t line_length(std::string_view text) {
  const std::size_t end =
      std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
  return end == text.size() ? end : end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

Unquoted unquote(std::string_view cell, const Dialect& dialect) {
  cell = trimmed(cell);
  if (!cell.starts_with('"')) return {std::string(cell)};
  std::string text;
  for (std::size_t at = 1; at < cell.size(); ++at) {
    const bool escapes = cell[at] == '"' || (cell[at] == '\\' && dialect.escapes_quotes);
    if (escapes && at + 1 < cell.size() && cell[at + 1] == '"') {
      ++at;
    } else if (cell[at] == '"') {
      if (at + 1 < cell.size()) break;
      return {.text = std::string(trimmed(text)), .is_quoted = true};
    }
    text += cell[at];
  }
  return {.text = std::string(cell), .is_malformed = true};
}

}  // namespace ridgeback::io
