#include "io/workbook/xml.hpp"

#include <expat.h>

#include <charconv>
#include <utility>

#include "io/text.hpp"
#include "table/source.hpp"

namespace ridgeback::io {
namespace {

std::string_view without_prefix(std::string_view name) { return name.substr(name.rfind(':') + 1); }

Xml& owner(void* data) { return *static_cast<Xml*>(data); }

}  // namespace

Xml::Xml(Zip& zip) : zip_(zip), parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(
      parser_.get(),
      [](void* xml, const char* name, const char** pairs) { owner(xml).add_tag(name, pairs); },
      [](void* xml, const char* name) { owner(xml).add_tag(name, nullptr); });
  XML_SetCharacterDataHandler(parser_.get(), [](void* xml, const char* text, int size) {
    owner(xml).pending_text_.append(text, size);
  });
  XML_SetStartDoctypeDeclHandler(parser_.get(),
                                 [](void* xml, const char*, const char*, const char*, int) {
                                   owner(xml).has_doctype_ = true;
                                   XML_StopParser(owner(xml).parser_.get(), XML_FALSE);
                                 });
}

void Xml::add_tag(const char* name, const char** attributes) {
  tags_.push_back(
      {attributes == nullptr, std::string(without_prefix(name)), std::exchange(pending_text_, {})});
  for (const char** pair = attributes; pair != nullptr && *pair != nullptr; pair += 2) {
    tags_.back().attributes.emplace_back(without_prefix(pair[0]), pair[1]);
  }
}

void Xml::refill() {
  constexpr int chunk = 1 << 14;
  tags_.clear();
  taken_ = 0;
  void* buffer = XML_GetBuffer(parser_.get(), chunk);
  if (buffer == nullptr) throw std::bad_alloc();
  const auto size = static_cast<int>(zip_.read(static_cast<char*>(buffer), chunk));
  has_ended_ = size == 0;
  if (XML_ParseBuffer(parser_.get(), size, has_ended_ ? 1 : 0) != XML_STATUS_OK) {
    fail(has_doctype_ ? "it has a document type, as no workbook does"
                      : XML_ErrorString(XML_GetErrorCode(parser_.get())));
  }
  bytes_without_tag_ = tags_.empty() ? bytes_without_tag_ + size : 0;
  if (bytes_without_tag_ > table::longest_cell) fail("a text is over the limit of 16 MiB");
}

bool Xml::next() {
  while (taken_ == tags_.size()) {
    if (has_ended_) return false;
    refill();
  }
  tag_ = std::move(tags_[taken_++]);
  depth_ += tag_.is_end ? -1 : 1;
  if (depth_ > 1000) fail("its elements are nested over 1,000 deep");
  return true;
}

void Xml::skip() {
  for (const int depth = depth_; next_within(depth);) {
  }
}

std::string Xml::attribute(std::string_view name) const {
  for (const auto& [key, value] : tag_.attributes) {
    if (key == name) return value;
  }
  return {};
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

}  // namespace ridgeback::io
