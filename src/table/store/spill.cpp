#include "table/store/spill.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "ridgeback/error.hpp"

namespace ridgeback::table {

int open_temporary_file() {
  std::error_code fault;
  std::string name = std::filesystem::temp_directory_path(fault) / "ridgeback-XXXXXX";
  errno = fault.value();
  const int descriptor = fault ? -1 : mkostemp(name.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(name.c_str());
  return descriptor;
}

Spill::Spill() : descriptor_(open_temporary_file()) {
  if (descriptor_ < 0) fail();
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
  std::error_code unused;
  const std::string folder = std::filesystem::temp_directory_path(unused);
  throw FileError("the rows do not fit in memory, and cannot be kept in ",
                  folder.empty() ? "the temporary folder" : folder, " either: ", reason,
                  "\nhint: set TMPDIR to a folder with room, allow more memory, or give a file, ",
                  "which is read again instead");
}

}  // namespace ridgeback::table
