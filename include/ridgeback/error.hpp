#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace ridgeback {

/// Base of everything that Ridgeback throws, apart from std::bad_alloc.
class Error : public std::runtime_error {
 public:
  /// The message is the parts streamed one after another. It says where, what arrived and what
  /// to do.
  template <class... Parts>
  explicit Error(const char* first, const Parts&... rest) : runtime_error(join(first, rest...)) {}
  template <class... Parts>
  explicit Error(const std::string& first, const Parts&... rest) : Error(first.c_str(), rest...) {}

 private:
  template <class... Parts>
  static std::string join(const Parts&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
  }
};

/// The data, an option or a file's content cannot be used.
class InvalidInput : public Error {
  using Error::Error;
};

/// A file cannot be read or written.
class FileError : public Error {
  using Error::Error;
};

/// The device that was asked for is absent, failed or ran out of memory.
class DeviceError : public Error {
  using Error::Error;
};

/// Execution::interrupted returned true.
class Interrupted : public Error {
  using Error::Error;
};

}  // namespace ridgeback
