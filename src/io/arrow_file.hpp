#pragma once

#include <memory>
#include <string_view>

#include "io/input.hpp"
#include "table/source.hpp"

namespace ridgeback::io {

/// Whether these first eight bytes are those of Parquet or of Feather, as a file or a stream.
[[nodiscard]] bool is_parquet(std::string_view start);
[[nodiscard]] bool is_feather(std::string_view start);

/// A table in one of those formats, whose columns are unpacked on this many threads. It keeps
/// to a part of `memory`, which is as in TableOptions.
[[nodiscard]] std::unique_ptr<table::Source> open_arrow(Input& input, int threads,
                                                        table::Index memory);

}  // namespace ridgeback::io
