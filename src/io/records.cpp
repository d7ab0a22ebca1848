#include "io/records.hpp"

#include <algorithm>

#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::size_t block_size = 256 << 10;  // Parsed while still in the core's cache.
constexpr std::size_t longest_record = 64 << 20;

}  // namespace

RecordScanner::RecordScanner(std::string_view text, char delimiter, bool is_whole, Line first_line)
    : text_(text),
      delimiter_(delimiter),
      is_whole_(is_whole),
      line_(first_line),
      feed_{'\n', text.find('\n')},
      carriage_return_{'\r', text.find('\r')},
      quote_{'"', text.find('"')} {}

std::size_t RecordScanner::find(Lookahead& ahead, std::size_t from) const {
  if (ahead.found < from) ahead.found = text_.find(ahead.wanted, from);
  return ahead.found;
}

std::size_t RecordScanner::find_line_end(std::size_t from) {
  return std::min(find(feed_, from), find(carriage_return_, from));
}

std::size_t RecordScanner::after_line_end(std::size_t end) const {
  return end + (text_.substr(end).starts_with("\r\n") ? 2 : 1);
}

bool RecordScanner::starts_cell(std::size_t at) const {
  for (; at > position_ && text_[at - 1] != delimiter_; --at) {
    if (text_[at - 1] != ' ' && text_[at - 1] != '\t') return false;
  }
  return true;
}

bool RecordScanner::next(Record& record) {
  if (position_ >= text_.size()) return false;
  Line lines = 1;
  std::size_t end = find_line_end(position_);
  for (std::size_t at = find(quote_, position_); at < end; at = find(quote_, at + 1)) {
    if (!starts_cell(at)) continue;  // As in: 5" nail
    at = find(quote_, at + 1);
    while (at != none && text_.substr(at).starts_with("\"\"")) at = find(quote_, at + 2);
    if (at == none) return false;
    for (; end < at; ++lines) end = find_line_end(after_line_end(end));
  }
  // A line end at the very end of the text may be the first half of CRLF.
  if (!is_whole_ && end >= text_.size() - 1) return false;
  record = {text_.substr(position_, end - position_), line_};
  position_ = end == none ? text_.size() : after_line_end(end);
  line_ += lines;
  return true;
}

bool is_empty_row(std::string_view record) {
  return std::ranges::all_of(
      record, [](char c) { return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '"'; });
}

BlockReader::BlockReader(const std::string& file, Line skipped_lines) : input_(file) {
  look_further();
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (ahead_.starts_with(byte_order_mark)) ahead_.erase(0, byte_order_mark.size());
  while (line_ <= skipped_lines) {
    RecordScanner scanner(ahead_, ',', is_last(), line_);
    for (Record skipped{}; scanner.line() <= skipped_lines && scanner.next(skipped);) {
    }
    line_ = scanner.line();
    ahead_ = std::string(scanner.unread());
    if (is_last()) break;
    look_further();
  }
}

void BlockReader::look_further() { fill(ahead_, ahead_.size()); }

void BlockReader::fill(std::string& text, std::size_t kept) {
  if (kept >= longest_record) {
    throw InvalidInput(name(), ", line ", line_, ": no row ends within ", longest_record >> 20,
                       " MiB, which is the limit\nhint: look for a quote that is never closed");
  }
  text.resize(std::clamp(2 * kept, block_size, longest_record));
  text.resize(kept + input_.read(text.data() + kept, text.size() - kept));
}

bool BlockReader::next(char delimiter, Block& block) {
  block.records.clear();
  while (block.records.empty() && !(ahead_.empty() && is_last())) {
    // Copied over the old text, since a string that grows fills itself with zeros.
    block.text.replace(0, ahead_.size(), ahead_);
    fill(block.text, ahead_.size());
    RecordScanner scanner(block.text, delimiter, is_last(), line_);
    for (Record record{}; scanner.next(record);) block.records.push_back(record);
    line_ = scanner.line();
    ahead_ = scanner.unread();
    if (block.records.empty() && is_last() && !ahead_.empty()) {
      throw InvalidInput(name(), ", line ", line_, ": a quote opens and is never closed\n",
                         "hint: close it; inside quotes, write a quote twice");
    }
  }
  return !block.records.empty();
}

}  // namespace ridgeback::io
