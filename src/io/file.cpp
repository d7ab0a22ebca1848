#include "io/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {

File::File(const std::string& path)
    : File(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY),
           path == "-" ? "standard input" : spelled(path)) {}

File::File(int descriptor, std::string name) : name_(std::move(name)), descriptor_(descriptor) {
  if (descriptor_ < 0 || fstat(descriptor_, &status_) != 0) fail();
  is_regular_ = S_ISREG(status_.st_mode) && status_.st_size > 0;
  if (is_regular_) origin_ = lseek(descriptor_, 0, SEEK_CUR);
}

File::~File() { close(descriptor_); }

std::size_t File::read(std::size_t offset, char* bytes, std::size_t count) const {
  std::size_t filled = 0;
  while (filled < count) {
    const ssize_t arrived =
        is_regular_ ? pread(descriptor_, bytes + filled, count - filled, origin_ + offset + filled)
                    : ::read(descriptor_, bytes + filled, count - filled);
    if (arrived == 0) break;
    if (arrived < 0 && errno != EINTR) fail();
    if (arrived > 0) filled += arrived;
  }
  return filled;
}

void File::require_unchanged() const {
  if (!is_regular_) return;
  struct stat now{};
  if (fstat(descriptor_, &now) != 0) fail();
  if (now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec) {
    fail_changed();
  }
}

void File::fail_changed() const {
  throw FileError(name_, " changed while it was being read\nhint: wait until it is complete, ",
                  "or work on a copy");
}

void File::fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw FileError("cannot read ", name_, ": ", reason);
}

}  // namespace ridgeback::io
