#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ridgeback {

/// What becomes of a row that lacks a feature. One that lacks a target is always dropped.
enum class Missing {
  fill,  ///< A number takes its column's mean and gets an indicator; a category gains a level.
  drop,
  error,
};

/// What a table's cells mean, where they do not say it themselves.
struct CellOptions {
  std::vector<std::string> na;  ///< More spellings of a missing value. Numbers match by value.
  Missing missing = Missing::fill;
  std::optional<bool> day_first;  ///< Whether 01/02/2024 is in February.
  /// Messages name options as flags. Otherwise they name them as Python's keywords.
  bool names_flags = false;
  /// How to read some columns, by name: "number", "duration", "text", a pattern such as "%d/%m/%y",
  /// or another form of docs/tables.md. It is saved with the model.
  std::map<std::string, std::string> read;
};

/// Which columns of a table to use, and how. Each is a name, else a position from 1, else a
/// comma-separated list of those.
struct TableOptions {
  std::vector<std::string> targets;
  std::vector<std::string> features;  ///< With none, every other column that can serve.
  std::vector<std::string> ignored;
  std::vector<std::string> categorical;  ///< Taken as levels, whatever they hold.
  std::string weights;
  CellOptions cells;
  /// The bytes to stay under; 0 is three quarters of what the machine or container allows.
  std::ptrdiff_t memory = 0;
  bool keep_totals = false;  ///< Fit the rows that sum up others too.
};

}  // namespace ridgeback
