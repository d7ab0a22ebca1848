#include "io/xml.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "io/text.hpp"
#include "table/source.hpp"

namespace ridgeback::io {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/// The name at the start of `text`, without prefix. Leaves the rest.
std::string_view take_name(std::string_view& text) {
  std::size_t first = 0;
  std::size_t end = 0;
  for (; end < text.size() && !is_space(text[end]) && text[end] != '='; ++end) {
    if (text[end] == ':') first = end + 1;
  }
  const std::string_view name = text.substr(first, end - first);
  text.remove_prefix(end);
  return name;
}

/// The first > outside quotes.
std::size_t end_of_tag(std::string_view text) {
  char open_quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (open_quote != 0) {
      if (c == open_quote) open_quote = 0;
    } else if (c == '>') {
      return at;
    } else if (c == '"' || c == '\'') {
      open_quote = c;
    }
  }
  return npos;
}

}  // namespace

bool Xml::next() {
  text_.clear();
  if (std::exchange(closes_itself_, false)) {
    is_end_ = true;
  } else {
    for (Step found = step(); found != Step::tag; found = step()) {
      if (std::ssize(text_) > table::longest_cell) fail("a text is over the limit of 16 MiB");
      if (found == Step::other || refill()) continue;
      if (depth_ > 0) fail("it ends inside an element");
      return false;
    }
  }
  depth_ += is_end_ ? -1 : 1;
  if (depth_ < 0 || depth_ > 1000) fail("its tags do not pair up");
  return true;
}

Xml::Step Xml::step() {
  const std::size_t start = std::ranges::find(rest_, '<') - rest_.begin();
  const std::string_view markup = rest_.substr(start);
  if (markup.size() < 2) return Step::incomplete;
  const bool is_tag = markup[1] != '!' && markup[1] != '?';
  const bool is_literal = !is_tag && markup.starts_with("<![CDATA[");
  const std::string_view close = is_tag             ? ">"
                                 : markup[1] == '?' ? "?>"
                                 : is_literal       ? "]]>"
                                                    : "-->";
  if (!is_tag && markup.starts_with("<!D")) fail("it has a document type, as no workbook does");
  const std::size_t end = is_tag ? end_of_tag(markup) : markup.find(close, 2);
  if (end == npos) return Step::incomplete;

  if (start > 0) append_unescaped(text_, rest_.substr(0, start));
  rest_ = markup.substr(end + close.size());
  if (is_literal) text_ += markup.substr(9, end - 9);
  if (!is_tag) return Step::other;
  is_end_ = markup[1] == '/';
  closes_itself_ = !is_end_ && markup[end - 1] == '/';
  attributes_ = markup.substr(0, closes_itself_ ? end - 1 : end).substr(is_end_ ? 2 : 1);
  name_ = take_name(attributes_);
  return Step::tag;
}

bool Xml::refill() {
  const std::size_t kept = rest_.size();
  if (std::cmp_greater(kept, table::longest_cell)) fail("a text is over the limit of 16 MiB");
  buffer_.erase(0, buffer_.size() - kept);
  buffer_.resize(2 * kept + (1 << 16));
  std::size_t size = kept;
  for (std::size_t arrived = 1; arrived > 0 && size < buffer_.size(); size += arrived) {
    arrived = zip_.read(buffer_.data() + size, buffer_.size() - size);
  }
  buffer_.resize(size);
  rest_ = buffer_;
  return size > kept;
}

void Xml::skip() {
  for (const int depth = depth_; next_within(depth);) {
  }
}

std::string Xml::attribute(std::string_view name) const {
  std::string value;
  for (std::string_view rest = attributes_; !rest.empty();) {
    while (!rest.empty() && is_space(rest[0])) rest.remove_prefix(1);
    const std::string_view found = take_name(rest);
    const auto open = std::ranges::find_if(rest, [](char c) { return c == '"' || c == '\''; });
    if (open == rest.end()) break;
    const auto close = std::find(open + 1, rest.end(), *open);
    if (found == name) append_unescaped(value, {open + 1, close});
    if (found == name || close == rest.end()) break;
    rest = {close + 1, rest.end()};
  }
  return value;
}

std::optional<std::ptrdiff_t> Xml::count(std::string_view name) const {
  const std::string text = attribute(name);
  if (text.empty()) return {};
  int value = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr != end || value < 0) {
    fail(report::join("expected a count for ", name, ", found ", quote(text)));
  }
  return value;
}

void Xml::append_unescaped(std::string& to, std::string_view text) const {
  constexpr std::array<std::string_view, 5> names{"amp", "lt", "gt", "quot", "apos"};
  for (std::size_t at = text.find('&'); at != npos; at = text.find('&')) {
    to += text.substr(0, at);
    const std::size_t end = text.find(';', at);
    const std::string_view name = text.substr(at + 1, end == npos ? 0 : end - at - 1);
    const std::size_t known = std::ranges::find(names, name) - names.begin();
    std::uint32_t code = known < names.size() ? "&<>\"'"[known] : 0;
    if (name.starts_with('#')) {
      const bool is_hex = name.starts_with("#x");
      std::from_chars(name.data() + (is_hex ? 2 : 1), name.data() + name.size(), code,
                      is_hex ? 16 : 10);
    }
    if (code == 0) fail("found the unknown entity " + quote(text.substr(at)));
    append_utf8(to, code);
    text.remove_prefix(end + 1);
  }
  to += text;
}

}  // namespace ridgeback::io
