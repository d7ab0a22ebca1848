#pragma once

#include <cstddef>
#include <string>

namespace ridgeback::io {

/// The bytes of a file, or of standard input for "-", read once from start to end.
class Input {
 public:
  explicit Input(const std::string& file);
  ~Input();
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  /// For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool exhausted() const { return exhausted_; }

  /// Returns how many bytes it stored: `count`, unless the input ended.
  std::size_t read(char* bytes, std::size_t count);

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  int descriptor_;
  bool exhausted_ = false;
};

}  // namespace ridgeback::io
