#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/source.hpp"

namespace ridgeback::io {

/// What the user says about a file. The rest is worked out from its first rows.
struct OpenOptions {
  std::optional<char> delimiter;  ///< ' ' is runs of blanks.
  std::optional<char> decimal_mark;
  /// That of the training table or of an earlier file, for one whose own cells leave it open.
  std::optional<char> usual_mark;
  std::optional<bool> has_header;
  /// If given, the table starts right below these, and no title is looked for.
  std::optional<table::Index> skipped_lines;
  static constexpr table::Index no_last_line = std::numeric_limits<table::Index>::max();
  table::Index last_line = no_last_line;  ///< What lies below it is no part of the table.
  std::string encoding;                   ///< Empty for UTF-8.
  std::string format;                     ///< Empty to go by the content and the name.
  std::string sheet;
  int threads = 0;          ///< As in Execution.
  table::Index memory = 0;  ///< As in TableOptions.
  /// Names that the user gave, which help to find the header.
  std::vector<std::string> expected_names;
};

/// "-" is standard input, and a folder stands for its Parquet files. Several files with the same
/// columns, in any order, are one table.
[[nodiscard]] std::unique_ptr<table::Source> open_table(const std::vector<std::string>& paths,
                                                        const OpenOptions& options);

}  // namespace ridgeback::io
