#include "io/arrow_file.hpp"

#include <dlfcn.h>
#include <malloc.h>

#include <cstdlib>

#include "io/arrow/module.hpp"
#include "io/seekable.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "table/store/table.hpp"

namespace ridgeback::io {
namespace {

constexpr const char* module_name = "libridgeback_arrow.so";
constexpr std::string_view first_feather_start("FEA1\0", 5);
constexpr std::string_view feather_stream_start = "\xFF\xFF\xFF\xFF";

/// The module stays loaded, since Arrow's threads outlive any table.
decltype(&ridgeback_open_arrow) load_module(const std::string& file) {
  void* module = dlopen(module_name, RTLD_LAZY);
  void* entry = module != nullptr ? dlsym(module, "ridgeback_open_arrow") : nullptr;
  if (entry == nullptr) {
    throw FileError("cannot read ", file, " without Arrow's library: ", spelled(dlerror()),
                    "\nhint: keep ", module_name, " where it was built or installed");
  }
  return reinterpret_cast<decltype(&ridgeback_open_arrow)>(entry);
}

}  // namespace

bool is_parquet(std::string_view start) { return start.starts_with("PAR1\x15"); }

bool is_feather(std::string_view start) {
  return start.starts_with(std::string_view("ARROW1\0", 7)) ||
         start.starts_with(first_feather_start) || start.starts_with(feather_stream_start);
}

std::unique_ptr<table::Source> open_arrow(Input& input, int threads, table::Index memory) {
  using Format = ArrowFile::Format;
  const std::string_view start = input.peek(8);
  if (start.starts_with(first_feather_start)) {
    throw InvalidInput(input.name(), " is in Feather's first version\nhint: write it again with ",
                       "Arrow's own package, as in arrow::write_feather or DataFrame.to_feather");
  }
  const Format format = start.starts_with(feather_stream_start) ? Format::feather_stream
                        : is_feather(start)                     ? Format::feather
                                                                : Format::parquet;
  if (table::memory_allowed(memory) < 1e9) {
    // Either allocator is quicker if it may hold on to what was freed, but that comes to 100 MB.
    setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 0);
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
  }
  const auto open = load_module(input.name());
  const std::shared_ptr<const File> file = seekable(input);
  const auto part = static_cast<table::Index>(std::min(2e9, table::memory_allowed(memory) / 5));
  std::unique_ptr<table::ArrowTable> batches;
  try {
    open({format, file->descriptor(), threads, part, [file] { file->require_unchanged(); },
          [file] { return temporary_for(file->name()); }},
         batches);
  } catch (const std::exception& error) {
    table::fail_to_read(input.name(), error.what(), true);
  }
  auto source = table::arrow_source(std::move(batches), input.name());
  for (const table::Heading& heading : source->headings()) {
    if (is_utf8(heading.name)) continue;
    table::fail_to_read(input.name(), "the name " + quote(heading.name) + " is not UTF-8", true);
  }
  return source;
}

}  // namespace ridgeback::io
