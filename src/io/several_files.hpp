#pragma once

#include <memory>
#include <vector>

#include "io/partitions.hpp"
#include "ridgeback/error.hpp"
#include "table/source.hpp"

namespace ridgeback::io {

/// One table with the rows of each part in turn, and the columns in the order of the first, then
/// those that only folders hold. Throws InvalidInput unless all have the same, row names apart.
[[nodiscard]] std::unique_ptr<table::Source> join_files(
    std::vector<std::unique_ptr<table::Source>> parts, std::vector<FolderColumn> folders);

/// Throws the error in one of several files again. If its hint offers a flag, it adds that the flag
/// would change how the others are read.
[[noreturn]] void fail_among_several(const InvalidInput& error);

}  // namespace ridgeback::io
