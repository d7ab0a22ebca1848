#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ridgeback/array.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::store {

/// Row-major float or double values.
struct Tensor {
  Scalar scalar = Scalar::float64;
  std::vector<Index> shape;
  const void* data = nullptr;
  std::shared_ptr<void> owner;  ///< Null if the data is borrowed.

  [[nodiscard]] std::string_view bytes() const;
};

/// The content of a safetensors file.
struct Archive {
  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
  int version = 1;  ///< The oldest of its format that can hold it, so that most readers take it.
};

/// What an archive holds, such as "ridgeback-model", and the newest version of that format.
struct Format {
  const char* name;
  int version;
};

/// Says what is wrong with a file's content; the caller adds which file and what to do.
class Damaged : public Error {
  using Error::Error;
};

/// Adds the format and a checksum to the metadata, and writes the file whole or not at all.
void write_archive(const std::filesystem::path& file, const Format& format, Archive archive);

/// Throws FileError if the file cannot be read, InvalidInput if its version is past `newest`, and
/// Damaged for anything else that write_archive would not have written.
[[nodiscard]] Archive read_archive(const std::filesystem::path& file, const Format& newest);

[[nodiscard]] const std::string& text_at(const Archive& archive, const char* key);

/// Throws Damaged unless there is a name for each of `count`, or none at all.
void check_names(const std::vector<std::string>& names, Index count, const char* what);

/// Metadata values are strings, so a list is kept as JSON text.
[[nodiscard]] std::string encode_names(const std::vector<std::string>& names);
[[nodiscard]] std::vector<std::string> names_at(const Archive& archive, const char* key);
[[nodiscard]] int positive_integer_at(const Archive& archive, const char* key);

}  // namespace ridgeback::store
