#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/zip.hpp"

namespace ridgeback::io {

/// The tags of a workbook's XML, one after another, in memory that does not grow with the document.
/// Names lose their prefixes. There are no entities but XML's own, so nothing expands or is
/// fetched.
class Xml {
 public:
  /// Of the entry that is open.
  explicit Xml(Zip& zip) : zip_(zip) {}

  /// Moves to the next tag; false at the document's end. <a/> counts as <a></a>.
  bool next();
  /// The same, but false at the end of the element that was opened at this depth.
  bool next_within(int depth) { return next() && depth_ >= depth; }
  /// How many elements are open.
  [[nodiscard]] int depth() const { return depth_; }

  [[nodiscard]] bool opens_any() const { return !is_end_; }
  [[nodiscard]] bool opens(std::string_view name) const { return !is_end_ && name_ == name; }
  [[nodiscard]] bool closes(std::string_view name) const { return is_end_ && name_ == name; }
  /// Empty if absent.
  [[nodiscard]] std::string attribute(std::string_view name) const;
  /// Of an attribute that is absent or a whole number from 0.
  [[nodiscard]] std::optional<std::ptrdiff_t> count(std::string_view name) const;
  /// What stands between the tag before and this one.
  [[nodiscard]] const std::string& text_before() const { return text_; }

  /// Moves to the end of the element that this tag opens.
  void skip();
  /// The same, and returns the text directly before that end.
  const std::string& content() {
    skip();
    return text_;
  }

  [[noreturn]] void fail(const std::string& fault) const { zip_.fail(fault); }

 private:
  bool refill();
  /// Takes text and one piece of markup, if the buffer has all of them.
  enum class Step { tag, other, incomplete };
  Step step();
  void append_unescaped(std::string& to, std::string_view text) const;

  Zip& zip_;
  std::string buffer_;
  std::string_view rest_;
  std::string_view name_;
  std::string_view attributes_;
  std::string text_;
  int depth_ = 0;
  bool is_end_ = false;
  bool closes_itself_ = false;
};

}  // namespace ridgeback::io
