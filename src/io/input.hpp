#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "io/file.hpp"

namespace ridgeback::io {

class Stream;
struct Feed;

/// What a file holds, read from start to end: gzip and zstd are unpacked, and text in another
/// encoding is turned into UTF-8. A stream that is cut short or corrupt is an InvalidInput.
class Input {
 public:
  /// "-" is standard input. Without an encoding, the bytes stay as they are.
  explicit Input(const std::string& path, const std::string& encoding = {});
  Input(std::shared_ptr<const File> file, const std::string& encoding);
  ~Input();

  /// For messages.
  [[nodiscard]] const std::string& name() const { return file_->name(); }
  [[nodiscard]] const std::shared_ptr<const File>& file() const { return file_; }
  [[nodiscard]] const std::string& encoding() const { return encoding_; }
  [[nodiscard]] bool is_compressed() const { return is_compressed_; }
  [[nodiscard]] bool exhausted() const { return has_ended_ && taken_ == ahead_.size(); }
  /// How many bytes have been read or skipped.
  [[nodiscard]] std::size_t position() const { return position_; }
  /// Of the file, from 0 to 1; NaN for a pipe.
  [[nodiscard]] double share_read() const;

  /// The next `count` bytes, or all that are left, without consuming them.
  [[nodiscard]] std::string_view peek(std::size_t count);
  /// Returns how many bytes it stored: `count`, unless the input ended.
  std::size_t read(char* bytes, std::size_t count);
  void skip(std::size_t count);
  /// Converts from here on. At most once, and before anything is consumed.
  void set_encoding(const std::string& encoding);

 private:
  /// All that is unread, for a conversion to take over.
  Feed hand_over();

  std::shared_ptr<const File> file_;
  std::string encoding_;
  std::atomic<std::size_t> file_offset_ = 0;
  std::unique_ptr<Stream> stream_;
  std::string ahead_;
  std::size_t taken_ = 0;  // Of ahead_.
  std::size_t position_ = 0;
  bool has_ended_ = false;
  bool is_compressed_ = false;
};

}  // namespace ridgeback::io
