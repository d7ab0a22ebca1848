#pragma once

// A table that Spark, DuckDB, pyarrow or Polars has split into folders such as year=2024, in the
// manner of Hive. The files lack the columns that their folders' names hold.

#include <string>
#include <vector>

namespace ridgeback::io {

struct FolderColumn {
  std::string name;
  std::vector<std::string> values;  ///< One for each file; empty for a null.
};

/// The paths, with each folder replaced by the Parquet files in it and in its partitions, sorted.
/// Throws InvalidInput for a folder that holds anything else, or none.
[[nodiscard]] std::vector<std::string> files_among(const std::vector<std::string>& paths);

/// The columns that the folders of every file name. One with a single value is among them only if
/// it is `expected`, since a folder such as seed=1 may be no part of the table.
[[nodiscard]] std::vector<FolderColumn> folder_columns(const std::vector<std::string>& files,
                                                       const std::vector<std::string>& expected);

}  // namespace ridgeback::io
