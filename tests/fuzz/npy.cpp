// NumPy's format. The input is a byte for the format's version, one for what is done, and the file.
// With a version of 1 to 3 the file is only the header's line and the values, and is completed here
// with the lengths that a mutation would otherwise break.

#include <cstdio>

#include "readers.hpp"

namespace ridgeback::fuzz {
namespace {

/// The size that the reader's complaint says the values should have, if it is small.
std::size_t size_expected(const std::string& file) try {
  static_cast<void>(io::open_table({file}, {.format = "npy"}));
  return 0;
} catch (const Error& fault) {
  unsigned rows = 0, bytes = 0;
  std::sscanf(fault.what(), "%*s should have %3u %*s of %3u", &rows, &bytes);
  return rows * bytes <= 20'000 ? rows * bytes : 0;
}

std::string write_completed(unsigned version, std::string_view input) {
  const std::size_t length = input.find('\n') + 1;
  std::string start = "\x93NUMPY" + std::string{static_cast<char>(version), 0};
  start.append(reinterpret_cast<const char*>(&length), version == 1 ? 2 : 4);
  start += input.substr(0, length);
  std::string values(input.substr(length));
  const std::string file = write("input", start + values);
  const std::size_t size = size_expected(file);
  if (size == 0) return file;
  while (!values.empty() && values.size() < size) values += values;
  values.resize(size);
  return write(file, start + values);
}

}  // namespace

void test(std::string_view input) {
  const unsigned version = take_byte(input) % 4, choice = take_byte(input);
  const std::string file = version == 0 ? write("input", input) : write_completed(version, input);
  const io::OpenOptions options{.format = "npy"};
  if (content_of(file, options, choice % 2 == 1)) use_table(file, options, choice);
}

}  // namespace ridgeback::fuzz
