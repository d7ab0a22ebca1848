#pragma once

// What a table's columns hold, as learnt from the training rows.

#include <optional>
#include <string>
#include <vector>

#include "table/cells/reading.hpp"
#include "table/source.hpp"

namespace ridgeback::table {

/// A column that the model reads. Its decoded cells are doubles: a number, a date as days since
/// 1970, or a level's position. NaN is a missing number or date, or a level not seen in training.
struct Column {
  enum class Kind { number, date, category };
  std::string name;
  Kind kind = Kind::number;
  Index missing = 0;  ///< Training rows without a value.

  // Of a number or a date, over the rows that have one. The mean and the deviation are weighted.
  double mean = 0;
  double deviation = 0;
  double lowest = 0;
  double highest = 0;

  /// Numbers by value, then text by its bytes, then "" for missing if any row was.
  std::vector<std::string> levels;
  std::vector<double> shares;  ///< Of the rows' weight, one a level.

  /// How the training table wrote 01/02/2024 and 1,234, if it had such cells.
  std::optional<bool> day_first;
  std::optional<char> decimal_mark;

  [[nodiscard]] bool is_category() const { return kind == Kind::category; }
};

struct Schema {
  std::vector<Column> columns;
  std::vector<std::string> missing_texts;  ///< The user's own spellings of a missing value.
  Readings readings;                       ///< Also of the targets.
};

}  // namespace ridgeback::table
