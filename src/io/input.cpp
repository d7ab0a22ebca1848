#include "io/input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {

Input::Input(const std::string& file)
    : name_(file == "-" ? "standard input" : printable(file)),
      descriptor_(file == "-" ? dup(STDIN_FILENO) : open(file.c_str(), O_RDONLY)) {
  if (descriptor_ < 0) fail();
}

Input::~Input() { close(descriptor_); }

std::size_t Input::read(char* bytes, std::size_t count) {
  std::size_t filled = 0;
  while (filled < count && !exhausted_) {
    const ssize_t arrived = ::read(descriptor_, bytes + filled, count - filled);
    if (arrived < 0 && errno != EINTR) fail();
    if (arrived > 0) filled += arrived;
    exhausted_ = arrived == 0;
  }
  return filled;
}

void Input::fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw FileError("cannot read ", name_, ": ", reason);
}

}  // namespace ridgeback::io
