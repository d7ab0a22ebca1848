#pragma once

#include <filesystem>
#include <string_view>

#include "ridgeback/front_end.hpp"

namespace ridgeback::store {

/// Writes a file whole or not at all: the bytes go to a hidden neighbour, which commit() renames.
/// Until then it has no name at all if the file system allows, so that not even SIGKILL leaves it.
///
/// A symbolic link is followed and kept, and a replaced file keeps its permissions. A pipe, a
/// device or the process's own standard output cannot be replaced, and is written to directly.
/// Every failure throws FileError.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path file);
  /// Without a commit, leaves the destination as it was.
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Unbuffered, so pass large pieces.
  void write(std::string_view bytes);
  /// Writes over the first bytes, such as a header that counts the rest. A pipe refuses this.
  void rewrite_start(std::string_view bytes);
  void commit();

 private:
  void open_neighbour();
  [[noreturn]] void fail() const;

  std::filesystem::path file_;         // As the user spelled it.
  std::filesystem::path destination_;  // With links followed.
  std::filesystem::path neighbour_;    // Empty when writing directly.
  int descriptor_ = -1;
  bool is_nameless_ = false;
};

/// Throws what an AtomicFile would on opening. For use before long work, which would then be lost.
void require_writable(const std::filesystem::path& file);

}  // namespace ridgeback::store
