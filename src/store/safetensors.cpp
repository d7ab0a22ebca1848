// The layout: the header's length in 8 bytes, a JSON header, then the tensors without gaps.

#include "store/safetensors.hpp"

#include <algorithm>
#include <bit>
#include <boost/crc.hpp>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "store/atomic_file.hpp"

namespace ridgeback::store {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

using Json = nlohmann::json;
using Size = std::uint64_t;

constexpr Size longest_header = 100'000'000;  // The limit of the safetensors library.
constexpr const char* metadata_key = "__metadata__";
constexpr const char* checksum_key = "crc32";

/// In the order of the names, so that it survives a library that lays the file out anew.
std::string checksum(const Archive& archive) {
  boost::crc_32_type crc;
  for (const auto& [key, value] : archive.metadata) {
    if (key != checksum_key) crc.process_bytes(value.data(), value.size());
  }
  for (const auto& [name, tensor] : archive.tensors)
    crc.process_bytes(tensor.data, tensor.bytes().size());
  return std::to_string(crc.checksum());
}

/// Reads a file in order, and never allocates more than the file could fill.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& file) : name_(file.string()) {
    std::error_code error;
    size_ = left_ = std::filesystem::file_size(file, error);
    if (error) fail(error.value());
    stream_.open(file, std::ios::binary);
    if (!stream_) fail(errno);
  }

  [[nodiscard]] Size size() const { return size_; }
  [[nodiscard]] Size left() const { return left_; }

  /// Aligned for any scalar.
  std::shared_ptr<char[]> take(Size count) {
    if (count > left_) throw Damaged("it is cut short");
    std::shared_ptr<char[]> bytes(new char[count]);
    if (!stream_.read(bytes.get(), static_cast<std::streamsize>(count))) fail(EIO);
    left_ -= count;
    return bytes;
  }

 private:
  [[noreturn]] void fail(int code) const {
    throw FileError("cannot read ", name_, ": ", std::generic_category().message(code));
  }

  std::string name_;
  std::ifstream stream_;
  Size size_ = 0;
  Size left_ = 0;
};

Json read_header(Reader& reader) {
  Size length = 0;
  std::copy_n(reader.take(sizeof length).get(), sizeof length, reinterpret_cast<char*>(&length));
  if (length > longest_header) throw Damaged("it does not begin like a safetensors file");
  const auto text = reader.take(length);
  return Json::parse(text.get(), text.get() + length);
}

std::vector<Size> sizes_in(const Json& list) {
  if (!list.is_array() || !std::ranges::all_of(list, &Json::is_number_unsigned)) {
    throw Damaged("a tensor's shape or offsets are not whole numbers");
  }
  return list.get<std::vector<Size>>();
}

Tensor read_tensor(Reader& reader, const Json& entry, Size length) {
  Tensor tensor;
  const auto dtype = entry.at("dtype").get<std::string>();
  if (dtype != "F32" && dtype != "F64") throw Damaged("a tensor is neither F32 nor F64");
  tensor.scalar = dtype == "F32" ? Scalar::float32 : Scalar::float64;
  Index needed = size_of(tensor.scalar);
  for (const Size extent : sizes_in(entry.at("shape"))) {
    tensor.shape.push_back(static_cast<Index>(extent));
    // Beside an extent of 0 any other would fit, and cost a loop or a vector of that length.
    if ((length == 0 && extent > reader.size()) || tensor.shape.back() < 0 ||
        __builtin_mul_overflow(needed, extent, &needed)) {
      throw Damaged("a tensor's shape is too large");
    }
  }
  if (static_cast<Size>(needed) != length) throw Damaged("a tensor's shape and size disagree");
  tensor.owner = reader.take(length);
  tensor.data = tensor.owner.get();
  return tensor;
}

std::map<std::string, Tensor> read_tensors(Reader& reader, const Json& header) {
  std::multimap<std::vector<Size>, std::string> names_by_offsets;
  for (const auto& [name, entry] : header.items()) {
    if (name != metadata_key) names_by_offsets.emplace(sizes_in(entry.at("data_offsets")), name);
  }
  std::map<std::string, Tensor> tensors;
  Size position = 0;
  for (const auto& [offsets, name] : names_by_offsets) {
    if (offsets.size() != 2 || offsets[0] != position || offsets[1] < position) {
      throw Damaged("its tensors overlap or leave a gap");
    }
    tensors[name] = read_tensor(reader, header.at(name), offsets[1] - position);
    position = offsets[1];
  }
  if (reader.left() > 0) throw Damaged("it has ", reader.left(), " bytes after its last tensor");
  return tensors;
}

}  // namespace

std::string_view Tensor::bytes() const {
  std::size_t length = size_of(scalar);
  for (const Index extent : shape) length *= extent;
  return {static_cast<const char*>(data), length};
}

void write_archive(const std::filesystem::path& file, const Format& format, Archive archive) {
  archive.metadata["format"] = format.name;
  archive.metadata["format_version"] = std::to_string(archive.version);
  archive.metadata[checksum_key] = checksum(archive);
  Json header = {{metadata_key, archive.metadata}};
  std::vector<std::string_view> pieces;
  Size position = 0;
  // Doubles first, so that every tensor is aligned for a reader that maps the file.
  for (const Scalar scalar : {Scalar::float64, Scalar::float32}) {
    for (const auto& [name, tensor] : archive.tensors) {
      if (tensor.scalar != scalar) continue;
      pieces.push_back(tensor.bytes());
      header[name] = {{"dtype", scalar == Scalar::float32 ? "F32" : "F64"},
                      {"shape", tensor.shape},
                      {"data_offsets", {position, position + pieces.back().size()}}};
      position += pieces.back().size();
    }
  }
  std::string text = header.dump();
  text.append(-text.size() % sizeof(double), ' ');
  const Size length = text.size();
  if (length > longest_header) {
    throw InvalidInput("cannot write ", file.string(), ": its names take ", length,
                       " bytes and safetensors allows ", longest_header, "; shorten them");
  }

  AtomicFile output(file);
  output.write({reinterpret_cast<const char*>(&length), sizeof length});
  output.write(text);
  for (const std::string_view piece : pieces) output.write(piece);
  output.commit();
}

Archive read_archive(const std::filesystem::path& file, const Format& newest) try {
  Reader reader(file);
  const Json header = read_header(reader);
  Archive archive;
  if (header.contains(metadata_key)) header.at(metadata_key).get_to(archive.metadata);
  if (archive.metadata["format"] != newest.name) throw Damaged("its format is not ", newest.name);
  // Before anything else, since a newer version may differ in all of it.
  archive.version = positive_integer_at(archive, "format_version");
  if (archive.version > newest.version) {
    throw InvalidInput(file.string(), " comes from a newer Ridgeback: it has format version ",
                       archive.version, " and Ridgeback " RIDGEBACK_VERSION " reads up to ",
                       newest.version, "; upgrade Ridgeback to use it");
  }
  archive.tensors = read_tensors(reader, header);
  if (text_at(archive, checksum_key) != checksum(archive)) {
    throw Damaged("its checksum does not match its content");
  }
  return archive;
} catch (const Json::exception&) {
  throw Damaged("its header is not that of a safetensors file");
}

const std::string& text_at(const Archive& archive, const char* key) {
  const auto found = archive.metadata.find(key);
  if (found == archive.metadata.end()) throw Damaged("its metadata has no ", key);
  return found->second;
}

void check_names(const std::vector<std::string>& names, Index count, const char* what) {
  if (!names.empty() && std::ssize(names) != count)
    throw Damaged("it has ", names.size(), " names for ", count, ' ', what);
}

std::string encode_names(const std::vector<std::string>& names) try {
  return Json(names).dump();
} catch (const Json::type_error&) {
  throw InvalidInput("a column name is not valid UTF-8; rename the column");
}

std::vector<std::string> names_at(const Archive& archive, const char* key) try {
  return Json::parse(text_at(archive, key)).get<std::vector<std::string>>();
} catch (const Json::exception&) {
  throw Damaged("its ", key, " are not a list of strings");
}

int positive_integer_at(const Archive& archive, const char* key) {
  const std::string& text = text_at(archive, key);
  const char* end = text.data() + text.size();
  int value = 0;
  if (std::from_chars(text.data(), end, value).ptr != end || value < 1) {
    throw Damaged("its ", key, " is not a positive whole number");
  }
  return value;
}

}  // namespace ridgeback::store
