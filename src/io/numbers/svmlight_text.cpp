#include "io/numbers/svmlight_text.hpp"

#include <algorithm>
#include <cmath>

#include "io/delimited/number.hpp"
#include "io/text.hpp"

namespace ridgeback::io {
namespace {

using table::Entry;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
bool ends_line(char c) { return c == '\n' || c == '#'; }
bool ends_word(char c) { return is_blank(c) || ends_line(c); }

std::string_view word_at(const char* first) {
  const char* last = first;
  while (!ends_word(*last)) ++last;
  return {first, last};
}

/// The end of the finite number that is all of the word at `first`, or null.
const char* scan_word(const char* first, const char* last, double& value) {
  const char* end = scan_short_decimal(first, value);
  if (end == nullptr || !ends_word(*end)) end = scan_number(first, last, value);
  return end != nullptr && ends_word(*end) ? end : nullptr;
}

/// The same for index:value.
const char* scan_entry(const char* first, const char* last, Entry& entry) {
  std::int64_t index = 0;
  const char* at = first;
  for (; *at >= '0' && *at <= '9' && at - first < 18; ++at) index = 10 * index + (*at - '0');
  entry.index = index;
  return at > first && *at == ':' ? scan_word(at + 1, last, entry.value) : nullptr;
}

/// Each of these two moves `at` past what it reads, or returns the fault.
std::string read_label(const char*& at, const char* last, double& label) {
  if (const char* end = scan_word(at, last, label)) {
    at = end;
    return {};
  }
  label = table::missing_cell;
  const std::string_view word = word_at(at);
  if (word.find(':') != word.npos) return {};
  at += word.size();
  if (const std::string lower = lower_case(word); lower == "nan" || lower == "na" || lower == "?") {
    return {};
  }
  return "expected a number as the label, found " + quote(word) +
         (word.find(',') != word.npos
              ? "\nhint: give each row one label"
              : "\nhint: start each line with its target, as in 2.5 1:0.5 7:1");
}

std::string read_entries(const char*& at, const char* last, std::vector<Entry>& entries) {
  const Index first = std::ssize(entries);
  bool rises = true;
  for (std::int64_t previous = -1;;) {
    while (is_blank(*at)) ++at;
    if (ends_line(*at)) break;
    Entry entry{};
    if (const char* end = scan_entry(at, last, entry)) {
      rises &= entry.index > previous;
      previous = entry.index;
      entries.push_back(entry);
      at = end;
    } else if (const std::string_view word = word_at(at); word.starts_with("qid:")) {
      at += word.size();
    } else {
      return "expected index:value, found " + quote(word) +
             "\nhint: an index is a whole number from 0, and a value a finite number";
    }
  }
  if (rises) return {};
  std::ranges::sort(entries.begin() + first, entries.end(), {}, &Entry::index);
  const auto repeat =
      std::ranges::adjacent_find(entries.begin() + first, entries.end(), {}, &Entry::index);
  if (repeat == entries.end()) return {};
  return report::join("the index ", repeat->index, " comes twice\nhint: give it one value");
}

}  // namespace

std::string SvmlightRows::parse(std::string_view text) {
  labels.clear();
  lines.clear();
  entries.clear();
  starts.assign(1, 0);
  line_count = 0;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const char* const last = text.data() + text.size();
  for (const char* at = text.data(); at < last; at = std::find(at, last, '\n') + 1, ++line_count) {
    while (is_blank(*at)) ++at;
    if (ends_line(*at)) continue;
    std::string fault = read_label(at, last, labels.emplace_back());
    if (fault.empty()) fault = read_entries(at, last, entries);
    if (!fault.empty()) return fault;
    lines.push_back(line_count);
    starts.push_back(std::ssize(entries));
  }
  return {};
}

bool starts_like_svmlight(std::string_view start) {
  const std::size_t end = start.find_last_of(" \n");  // The last word may be cut.
  SvmlightRows rows;
  const bool is_sound = rows.parse(std::string(start.substr(0, end)) + '\n').empty();
  // A column of times, such as 12:30, reads as pairs without labels.
  return rows.starts.back() > 0 && !std::isnan(rows.labels[0]) &&
         (is_sound || rows.starts.back() > 1);
}

}  // namespace ridgeback::io
