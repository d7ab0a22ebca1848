#include "io/input.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "io/streams.hpp"

namespace ridgeback::io {
namespace {

class FileStream final : public Stream {
 public:
  FileStream(const File& file, std::atomic<std::size_t>& offset) : file_(file), offset_(offset) {}

  std::size_t read(char* bytes, std::size_t count) override {
    const std::size_t arrived = file_.read(offset_, bytes, count);
    offset_ += arrived;
    if (arrived < count) file_.require_unchanged();
    return arrived;
  }

 private:
  const File& file_;
  std::atomic<std::size_t>& offset_;
};

/// A frame of data, or one of the skippable frames that parallel compressors put first.
bool is_zstd(std::string_view start) {
  return start == "\x28\xB5\x2F\xFD" || (start.ends_with("\x2A\x4D\x18") && start[0] >> 4 == 5);
}

}  // namespace

Input::Input(const std::string& path, const std::string& encoding)
    : Input(std::make_shared<File>(path), encoding) {}

Input::Input(std::shared_ptr<const File> file, const std::string& encoding)
    : file_(std::move(file)), stream_(std::make_unique<FileStream>(*file_, file_offset_)) {
  const bool is_gzip = peek(2) == "\x1F\x8B";
  is_compressed_ = is_gzip || is_zstd(peek(4));
  if (is_compressed_) stream_ = (is_gzip ? gzip_stream : zstd_stream)(hand_over());
  set_encoding(encoding);
}

Input::~Input() = default;

Feed Input::hand_over() {
  if (std::exchange(has_ended_, false)) stream_.reset();
  return {std::exchange(ahead_, {}), std::move(stream_), name()};
}

void Input::set_encoding(const std::string& encoding) {
  if (encoding.empty()) return;
  encoding_ = encoding;
  stream_ = utf8_stream(hand_over(), encoding);
}

double Input::share_read() const {
  if (!file_->is_regular()) return std::numeric_limits<double>::quiet_NaN();
  return std::min(1.0, static_cast<double>(file_offset_) / static_cast<double>(file_->size()));
}

std::string_view Input::peek(std::size_t count) {
  if (ahead_.size() - taken_ < count && !has_ended_) {
    ahead_.erase(0, std::exchange(taken_, 0));
    const std::size_t kept = ahead_.size();
    ahead_.resize(count);
    ahead_.resize(kept + stream_->read(ahead_.data() + kept, count - kept));
    has_ended_ = ahead_.size() < count;
  }
  return std::string_view(ahead_).substr(taken_, count);
}

std::size_t Input::read(char* bytes, std::size_t count) {
  std::size_t filled = ahead_.copy(bytes, count, taken_);
  taken_ += filled;
  if (filled < count && !has_ended_) {
    filled += stream_->read(bytes + filled, count - filled);
    has_ended_ = filled < count;
  }
  position_ += filled;
  return filled;
}

void Input::skip(std::size_t count) {
  while (count > 0 && !exhausted()) {
    const std::size_t passed = peek(std::min<std::size_t>(count, 256 << 10)).size();
    taken_ += passed;
    position_ += passed;
    count -= passed;
  }
}

}  // namespace ridgeback::io
