#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/input.hpp"

namespace ridgeback::io {

/// A zip archive in memory, one entry of which is read at a time. Faults are InvalidInput.
class Zip {
 public:
  explicit Zip(Input& input);

  /// Goes to the start of this entry, whatever its case; false if there is none.
  bool open(const std::string& entry);
  /// Stores up to `count` bytes of it and returns how many: 0 at its end, if its checksum is right.
  std::size_t read(char* bytes, std::size_t count);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// For damage in the open entry.
  [[noreturn]] void fail(const std::string& fault) const;

 private:
  std::string name_;
  std::string entry_;
  std::vector<char> bytes_;
  std::unique_ptr<void, void (*)(void*)> reader_;
  unsigned long checksum_ = 0;
};

}  // namespace ridgeback::io
