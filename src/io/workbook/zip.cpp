#include "io/workbook/zip.hpp"

// clang-format off
#include <mz.h>
#include <mz_strm.h>
#include <mz_zip.h>
#include <mz_zip_rw.h>
// clang-format on
#include <zlib.h>

#include <algorithm>

#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {

Zip::Zip(Input& input)
    : name_(input.name()),
      reader_(mz_zip_reader_create(), [](void* reader) { mz_zip_reader_delete(&reader); }) {
  constexpr std::size_t step = 1 << 20, largest = 1 << 30;
  const auto require_at_most = [&](std::size_t size) {
    if (size <= largest) return;
    throw InvalidInput(name_, " is over 1 GiB, which is the limit for a workbook\nhint: save the ",
                       "sheet as CSV");
  };
  if (input.file()->is_regular()) require_at_most(input.file()->size());
  for (std::size_t size = 0; size == bytes_.size();) {
    require_at_most(size);
    bytes_.resize(size + step);
    const std::size_t arrived = input.read(bytes_.data() + size, step);
    bytes_.resize(size + arrived);
    size += step;
  }
  mz_zip_reader_set_recover(reader_.get(), 0);
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(bytes_.data());
  if (mz_zip_reader_open_buffer(reader_.get(), bytes, std::ssize(bytes_), 0) != MZ_OK) {
    fail("it is no complete zip archive, as a workbook is");
  }
}

bool Zip::open(const std::string& entry) {
  entry_ = entry;
  checksum_ = 0;
  mz_zip_reader_entry_close(reader_.get());
  const int found = mz_zip_reader_locate_entry(reader_.get(), entry.c_str(), 1);
  if (found == MZ_END_OF_LIST) return false;
  if (found != MZ_OK || mz_zip_reader_entry_open(reader_.get()) != MZ_OK) {
    fail("cannot be unpacked");
  }
  return true;
}

std::size_t Zip::read(char* bytes, std::size_t count) {
  const int size =
      mz_zip_reader_entry_read(reader_.get(), bytes, std::min<std::size_t>(count, 1 << 20));
  if (size < 0) fail("cannot be unpacked");
  checksum_ = crc32(checksum_, reinterpret_cast<const Bytef*>(bytes), size);
  // minizip compares the sums only if the stream took all its bytes.
  mz_zip_file* info = nullptr;
  if (size == 0 &&
      (mz_zip_reader_entry_get_info(reader_.get(), &info) != MZ_OK || info->crc != checksum_)) {
    fail("its checksum is wrong");
  }
  return size;
}

void Zip::fail(const std::string& fault) const {
  throw InvalidInput(name_, entry_.empty() ? "" : ", part " + quote(entry_), ": ", fault,
                     "\nhint: it seems damaged or cut short; copy or save it again");
}

}  // namespace ridgeback::io
