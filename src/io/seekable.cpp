#include "io/seekable.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "ridgeback/error.hpp"
#include "table/store/spill.hpp"

namespace ridgeback::io {
namespace {

[[noreturn]] void fail(const std::string& name) {
  throw FileError("cannot keep a temporary copy of ", name, ": ",
                  std::generic_category().message(errno),
                  "\nhint: set TMPDIR to a folder with room");
}

}  // namespace

int temporary_for(const std::string& name) {
  const int descriptor = table::open_temporary_file();
  if (descriptor < 0) fail(name);
  return descriptor;
}

std::shared_ptr<const File> seekable(Input& input) {
  if (input.file()->is_whole() && !input.is_compressed()) return input.file();
  const int descriptor = temporary_for(input.name());
  const File guard(descriptor, input.name());
  std::string bytes(1 << 20, '\0');
  off_t offset = 0;
  while (const std::size_t size = input.read(bytes.data(), bytes.size())) {
    for (std::string_view left(bytes.data(), size); !left.empty();) {
      const ssize_t written = pwrite(descriptor, left.data(), left.size(), offset);
      if (written < 0) fail(input.name());
      left.remove_prefix(written);
      offset += written;
    }
  }
  return std::make_shared<File>(dup(descriptor), input.name());
}

}  // namespace ridgeback::io
