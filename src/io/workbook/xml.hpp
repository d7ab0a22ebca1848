#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/workbook/zip.hpp"

struct XML_ParserStruct;

namespace ridgeback::io {

/// The tags of a workbook's XML, one after another, in memory that does not grow with the document.
/// Names lose their prefixes. There are no entities but XML's own, so nothing expands or is
/// fetched.
class Xml {
 public:
  /// Of the entry that is open.
  explicit Xml(Zip& zip);
  Xml(const Xml&) = delete;
  Xml& operator=(const Xml&) = delete;

  /// Moves to the next tag; false at the document's end. <a/> counts as <a></a>.
  bool next();
  /// The same, but false at the end of the element that was opened at this depth.
  bool next_within(int depth) { return next() && depth_ >= depth; }
  /// How many elements are open.
  [[nodiscard]] int depth() const { return depth_; }

  [[nodiscard]] bool opens_any() const { return !tag_.is_end; }
  [[nodiscard]] bool opens(std::string_view name) const {
    return !tag_.is_end && tag_.name == name;
  }
  [[nodiscard]] bool closes(std::string_view name) const {
    return tag_.is_end && tag_.name == name;
  }
  /// Empty if absent.
  [[nodiscard]] std::string attribute(std::string_view name) const;
  /// Of an attribute that is absent or a whole number from 0.
  [[nodiscard]] std::optional<std::ptrdiff_t> count(std::string_view name) const;
  /// What stands between the tag before and this one.
  [[nodiscard]] const std::string& text_before() const { return tag_.text_before; }

  /// Moves to the end of the element that this tag opens.
  void skip();
  /// The same, and returns the text directly before that end.
  const std::string& content() {
    skip();
    return tag_.text_before;
  }

  [[noreturn]] void fail(const std::string& fault) const { zip_.fail(fault); }

 private:
  struct Tag {
    bool is_end = false;
    std::string name, text_before;
    std::vector<std::pair<std::string, std::string>> attributes;
  };

  void add_tag(const char* name, const char** attributes);
  /// Parses the next chunk into `tags_`.
  void refill();

  Zip& zip_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_ParserStruct*)> parser_;
  std::vector<Tag> tags_;
  std::size_t taken_ = 0;
  std::string pending_text_;
  std::ptrdiff_t bytes_without_tag_ = 0;
  bool has_doctype_ = false;
  bool has_ended_ = false;
  Tag tag_;
  int depth_ = 0;
};

}  // namespace ridgeback::io
