#pragma once

#include <memory>
#include <vector>

#include "table/source.hpp"

namespace ridgeback::io {

/// One table with the rows of each part in turn, and the columns in the order of the first.
/// Throws InvalidInput unless all have the same columns.
[[nodiscard]] std::unique_ptr<table::Source> join_files(
    std::vector<std::unique_ptr<table::Source>> parts);

}  // namespace ridgeback::io
