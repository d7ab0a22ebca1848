#pragma once

// The one entry point of the module that links Arrow's library. That takes tens of milliseconds to
// load, so the command line loads the module only for a file that needs it.

#include <functional>
#include <memory>

#include "table/arrow/arrow_stream.hpp"

namespace ridgeback::io {

struct ArrowFile {
  enum class Format { parquet, feather, feather_stream };
  Format format;
  int descriptor;  ///< Of a regular file. The table reads a duplicate of it.
  int threads;
  table::Index memory;  ///< The bytes that all of its streams together may hold.
  std::function<void()> require_unchanged;
  std::function<int()> open_temporary;  ///< Returns the descriptor of a new, empty file.
};

/// Throws, with Arrow's reason, if the file is damaged.
extern "C" [[gnu::visibility("default")]] void ridgeback_open_arrow(
    const ArrowFile& file, std::unique_ptr<table::ArrowTable>& table);

}  // namespace ridgeback::io
