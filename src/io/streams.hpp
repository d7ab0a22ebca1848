#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace ridgeback::io {

class Stream {
 public:
  virtual ~Stream() = default;
  /// Returns how many bytes it stored: `count`, unless the stream ended.
  virtual std::size_t read(char* bytes, std::size_t count) = 0;
};

/// What a conversion reads: `start`, and then `rest` unless that is null.
struct Feed {
  std::string start;
  std::unique_ptr<Stream> rest;
  std::string name;  ///< For messages.
};

[[nodiscard]] std::unique_ptr<Stream> gzip_stream(Feed feed);
[[nodiscard]] std::unique_ptr<Stream> zstd_stream(Feed feed);
[[nodiscard]] std::unique_ptr<Stream> utf8_stream(Feed feed, const std::string& encoding);

}  // namespace ridgeback::io
