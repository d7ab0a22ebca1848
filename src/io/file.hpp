#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <string>

namespace ridgeback::io {

/// An open file, or standard input for "-". Failures are FileErrors.
class File {
 public:
  explicit File(const std::string& path);
  /// Takes over the descriptor.
  File(int descriptor, std::string name);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  /// For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// If not, it is a pipe or a device: it has no size, and is read once and in order.
  [[nodiscard]] bool is_regular() const { return is_regular_; }
  /// Whether it is regular and starts at its descriptor's offset 0, as a library would take it to.
  [[nodiscard]] bool is_whole() const { return is_regular_ && origin_ == 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::size_t size() const { return status_.st_size - origin_; }

  /// Returns how many bytes it stored: `count`, unless the file ended. Threads may share it.
  std::size_t read(std::size_t offset, char* bytes, std::size_t count) const;

  /// Compares a regular file's size and time of change with those when it was opened.
  void require_unchanged() const;
  [[noreturn]] void fail_changed() const;

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  int descriptor_;
  struct stat status_{};
  bool is_regular_ = false;
  off_t origin_ = 0;  // Standard input may have been read in part already.
};

}  // namespace ridgeback::io
