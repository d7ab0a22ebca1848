#include "table/spill.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "ridgeback/error.hpp"

namespace ridgeback::table {

Spill::Spill() {
  std::error_code fault;
  folder_ = std::filesystem::temp_directory_path(fault);
  errno = fault.value();
  if (fault) fail();
  std::string name = folder_ + "/ridgeback-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail();
  unlink(name.c_str());
}

Spill::~Spill() { close(descriptor_); }

template <class Byte, class Move>
void Spill::transfer(std::ptrdiff_t first, std::span<Byte> bytes, Move move) const {
  for (off_t at = first * off_t{sizeof(double)}; !bytes.empty();) {
    const ssize_t moved = move(descriptor_, bytes.data(), bytes.size(), at);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) fail();
    bytes = bytes.subspan(moved);
    at += moved;
  }
}

void Spill::write(std::ptrdiff_t first, std::span<const double> values) const {
  transfer(first, std::as_bytes(values), pwrite);
}

void Spill::read(std::ptrdiff_t first, std::span<double> values) const {
  transfer(first, std::as_writable_bytes(values), pread);
}

void Spill::fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw FileError("the rows do not fit in memory, and cannot be kept in ",
                  folder_.empty() ? "the temporary folder" : folder_, " either: ", reason,
                  "\nhint: set TMPDIR to a folder with room, allow more memory, or give a file, ",
                  "which is read again instead");
}

}  // namespace ridgeback::table
