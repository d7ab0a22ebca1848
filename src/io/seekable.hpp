#pragma once

#include <memory>

#include "io/input.hpp"

namespace ridgeback::io {

/// The descriptor of an empty temporary file, for a copy of what has this name.
[[nodiscard]] int temporary_for(const std::string& name);

/// The input's bytes, none of which are consumed yet, for reading in any order: its own file, or
/// for a pipe or a compressed file a copy in a temporary one that has no name.
[[nodiscard]] std::shared_ptr<const File> seekable(Input& input);

}  // namespace ridgeback::io
