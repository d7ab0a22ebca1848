#pragma once

// A --target that names no column may name a file, which has the targets row by row.

#include "table.hpp"

namespace ridgeback::cli {

/// Sets each such file beside the table, and puts its columns in its place among `targets`. For a
/// fit, the columns of an array become a vector, so that the model knows how many there were.
[[nodiscard]] std::unique_ptr<table::Source> with_target_files(
    std::unique_ptr<table::Source> source, const TableArguments& table,
    std::vector<std::string>& targets, bool fits);

/// The table's files, and those among the targets.
[[nodiscard]] std::vector<std::string> input_files(const TableArguments& table,
                                                   const std::vector<std::string>& targets);

}  // namespace ridgeback::cli
