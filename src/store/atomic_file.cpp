#include "store/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <random>
#include <string>
#include <system_error>
#include <utility>

#include "ridgeback/error.hpp"

namespace ridgeback::store {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> unfinished = nullptr;

/// The standard stream that is open on this file, or -1. Renaming over it would lose what the
/// shell's `>>` had kept, and all that is printed later.
int standard_stream_on(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open{};
    if (fstat(stream, &open) == 0 && open.st_dev == file.st_dev && open.st_ino == file.st_ino) {
      return stream;
    }
  }
  return -1;
}

/// Unlike fs::canonical, also follows a link to a file that does not exist yet.
fs::path follow_links(fs::path file) {
  for (std::error_code not_a_link;;) {
    const fs::path target = fs::read_symlink(file, not_a_link);
    if (not_a_link) return file;
    file = file.parent_path() / target;
  }
}

constexpr const char* descriptors = "/proc/self/fd/";

/// A file that vanishes however the process ends, unless it is given a name; or -1 on a file system
/// that has none, such as NFS.
int open_nameless([[maybe_unused]] const fs::path& folder) {
#ifdef O_TMPFILE
  if (access(descriptors, X_OK) == 0)
    return open((folder / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, DEFFILEMODE);
#endif
  return -1;
}

}  // namespace

AtomicFile::AtomicFile(fs::path file) : file_(std::move(file)) {
  struct stat existing{};
  if (stat(file_.c_str(), &existing) != 0) {
    if (errno != ENOENT || file_.empty()) fail();
    open_neighbour();
  } else if (const int stream = standard_stream_on(existing); stream >= 0) {
    descriptor_ = fcntl(stream, F_DUPFD_CLOEXEC, 0);
  } else if (!S_ISREG(existing.st_mode)) {
    descriptor_ = open(file_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // A rename asks only the folder's permission, and would replace a read-only file.
    if (access(file_.c_str(), W_OK) != 0) fail();
    open_neighbour();
    fchmod(descriptor_, existing.st_mode & ACCESSPERMS);  // Some file systems have no modes.
  }
  if (descriptor_ < 0) fail();
}

void AtomicFile::open_neighbour() {
  destination_ = follow_links(file_);
  std::random_device random;
  const std::string tag = std::to_string(random()) + std::to_string(random());
  neighbour_ = destination_.parent_path() / (".ridgeback-" + tag + ".part");
  descriptor_ = open_nameless(destination_.parent_path());
  is_nameless_ = descriptor_ >= 0;
  if (!is_nameless_)
    descriptor_ = open(neighbour_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (descriptor_ < 0) fail();
  unfinished = neighbour_.c_str();
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (neighbour_.empty()) return;
  unlink(neighbour_.c_str());  // Already gone after a commit.
  const char* own = neighbour_.c_str();
  unfinished.compare_exchange_strong(own, nullptr);
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void AtomicFile::rewrite_start(std::string_view bytes) {
  if (pwrite(descriptor_, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) fail();
}

void AtomicFile::commit() {
  const bool replaces = !neighbour_.empty();
  // Otherwise a power cut could leave the new name on an empty file.
  if (replaces && fsync(descriptor_) != 0) fail();
  // A link cannot replace a file, so the neighbour has its name for a moment.
  if (is_nameless_ && linkat(AT_FDCWD, (descriptors + std::to_string(descriptor_)).c_str(),
                             AT_FDCWD, neighbour_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail();
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
  if (replaces && rename(neighbour_.c_str(), destination_.c_str()) != 0) fail();
}

void AtomicFile::fail() const {
  const int code = errno;
  const bool is_full = code == ENOSPC || code == EDQUOT || code == EFBIG;
  throw FileError("cannot write ", file_.string(), ": ", std::generic_category().message(code),
                  is_full ? "\nhint: make room, or write to another disk" : "",
                  is_full && !neighbour_.empty() ? "; what was there is unchanged" : "");
}

void write_whole(const fs::path& file, std::string_view content) {
  AtomicFile output(file);
  output.write(content);
  output.commit();
}

void require_writable(const fs::path& file) {
  // Whoever reads a pipe would take the trial for the end.
  if (std::error_code unknown; !fs::is_other(file, unknown)) const AtomicFile trial(file);
}

void discard_unfinished_file() noexcept {
  if (const char* neighbour = unfinished.exchange(nullptr)) unlink(neighbour);
}

}  // namespace ridgeback::store
