#include "io/streams.hpp"

#include <iconv.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <new>
#include <span>

#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

using Bytes = std::span<char>;

/// Feeds a library that turns bytes into other bytes.
class Conversion : public Stream {
 public:
  explicit Conversion(Feed feed) : feed_(std::move(feed)), in_(feed_.start) {}
  Conversion(const Conversion&) = delete;
  Conversion& operator=(const Conversion&) = delete;

  std::size_t read(char* bytes, std::size_t count) override {
    Bytes out(bytes, count);
    while (!out.empty()) {
      const std::size_t before = in_.size() + out.size();
      convert(in_, out);
      if (in_.size() + out.size() == before && !refill()) {
        finish(in_);
        break;
      }
    }
    return count - out.size();
  }

 protected:
  /// Drops from the front of each span what it has read or written.
  virtual void convert(Bytes& in, Bytes& out) = 0;
  /// Throws unless the input may end here.
  virtual void finish(Bytes unread) = 0;

  [[nodiscard]] const std::string& name() const { return feed_.name; }
  [[noreturn]] void fail_unpacking(const char* format, const char* fault) const {
    throw InvalidInput(name(), " is a damaged ", format, " file: ", fault,
                       "\nhint: fetch it or compress it again");
  }

 private:
  bool refill() {
    if (!feed_.rest) return false;
    constexpr std::size_t step = 128 << 10;
    std::string& buffer = feed_.start;
    const std::size_t kept = in_.size();
    std::char_traits<char>::move(buffer.data(), in_.data(), kept);
    buffer.resize(kept + step);
    const std::size_t arrived = feed_.rest->read(buffer.data() + kept, step);
    if (arrived < step) feed_.rest.reset();
    in_ = {buffer.data(), kept + arrived};
    return arrived > 0;
  }

  Feed feed_;
  Bytes in_;
};

class Gzip final : public Conversion {
 public:
  explicit Gzip(Feed feed) : Conversion(std::move(feed)) {
    if (inflateInit2(&state_, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&state_); }

 private:
  void convert(Bytes& in, Bytes& out) override {
    if (is_between_members_) {
      while (!in.empty() && in[0] == 0) in = in.subspan(1);  // Padding, which gzip allows too.
      if (in.empty()) return;
      inflateReset(&state_);
    }
    state_.next_in = reinterpret_cast<Bytef*>(in.data());
    state_.avail_in = in.size();
    state_.next_out = reinterpret_cast<Bytef*>(out.data());
    state_.avail_out = std::min<std::size_t>(out.size(), 1U << 30);
    const int status = inflate(&state_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      fail_unpacking("gzip", state_.msg != nullptr ? state_.msg : zError(status));
    }
    is_between_members_ = status == Z_STREAM_END;
    in = in.last(state_.avail_in);
    out = out.subspan(reinterpret_cast<char*>(state_.next_out) - out.data());
  }
  void finish(Bytes /*unread*/) override {
    if (!is_between_members_) fail_unpacking("gzip", "it is cut short");
  }

  z_stream state_{};
  bool is_between_members_ = false;
};

class Zstd final : public Conversion {
 public:
  explicit Zstd(Feed feed) : Conversion(std::move(feed)), state_(ZSTD_createDCtx()) {
    if (state_ == nullptr) throw std::bad_alloc();
  }
  ~Zstd() override { ZSTD_freeDCtx(state_); }

 private:
  void convert(Bytes& in, Bytes& out) override {
    if (in.empty() && is_between_frames_) return;
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(state_, &to, &from);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      throw InvalidInput(name(), " needs over 128 MiB to unpack, which is the limit\n",
                         "hint: pipe it through: zstd -dc --long=31");
    }
    if (ZSTD_isError(status) != 0) fail_unpacking("zstd", ZSTD_getErrorName(status));
    is_between_frames_ = status == 0;
    in = in.subspan(from.pos);
    out = out.subspan(to.pos);
  }
  void finish(Bytes /*unread*/) override {
    if (!is_between_frames_) fail_unpacking("zstd", "it is cut short");
  }

  ZSTD_DCtx* state_;
  bool is_between_frames_ = false;
};

class ToUtf8 final : public Conversion {
 public:
  ToUtf8(Feed feed, const std::string& encoding)
      : Conversion(std::move(feed)),
        encoding_(quote(encoding)),
        state_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<std::intptr_t>(state_) == -1) {
      throw InvalidInput("--encoding is ", encoding_, ", which is unknown\nhint: give a name ",
                         "that iconv -l lists, such as windows-1252, latin1 or utf-16");
    }
  }
  ~ToUtf8() override { iconv_close(state_); }

 private:
  // Through a buffer, since `out` may end in the middle of a character.
  void convert(Bytes& in, Bytes& out) override {
    if (ready_.empty() && !in.empty()) {
      char* from = in.data();
      char* to = buffer_.data();
      std::size_t unread = in.size(), room = buffer_.size();
      const bool is_invalid =
          iconv(state_, &from, &unread, &to, &room) == SIZE_MAX && errno == EILSEQ;
      in = in.last(unread);
      ready_ = {buffer_.data(), to};
      line_ += std::ranges::count(ready_, '\n');
      if (is_invalid) fail();
    }
    const std::size_t count = std::min(ready_.size(), out.size());
    std::copy_n(ready_.begin(), count, out.begin());
    ready_ = ready_.subspan(count);
    out = out.subspan(count);
  }
  void finish(Bytes unread) override {
    if (!unread.empty()) fail();
  }
  [[noreturn]] void fail() const {
    throw InvalidInput(name(), ", line ", line_, ": the text is not in the encoding ", encoding_,
                       "\nhint: name the right one with --encoding");
  }

  std::string encoding_;
  iconv_t state_;
  std::string buffer_ = std::string(64 << 10, '\0');
  Bytes ready_;
  std::ptrdiff_t line_ = 1;
};

}  // namespace

std::unique_ptr<Stream> gzip_stream(Feed feed) { return std::make_unique<Gzip>(std::move(feed)); }
std::unique_ptr<Stream> zstd_stream(Feed feed) { return std::make_unique<Zstd>(std::move(feed)); }
std::unique_ptr<Stream> utf8_stream(Feed feed, const std::string& encoding) {
  return std::make_unique<ToUtf8>(std::move(feed), encoding);
}

}  // namespace ridgeback::io
