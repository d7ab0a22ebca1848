#pragma once

#include <string>
#include <vector>

#include "table/schema.hpp"

namespace ridgeback::table {

/// What was done to a table on its way to a model, apart from what the schema shows.
struct Account {
  enum class Reason { row_names, nearly_unique, empty, constant, groups, clusters };
  struct LeftOut {
    std::string name;
    Reason reason;
  };

  Index rows_without_target = 0;
  Index incomplete_rows = 0;  ///< Dropped for a missing feature.
  Index totals = 0;           ///< Rows dropped for summing up others.
  std::string first_total;    ///< Where that row is, if it is known.
  std::vector<LeftOut> left_out;
  std::vector<std::string> notes;  ///< On how the file was read.
  bool names_flags = true;         ///< See CellOptions.

  [[nodiscard]] Index dropped() const { return rows_without_target + incomplete_rows + totals; }
};

/// As in "nearly unique".
[[nodiscard]] inline const char* text_of(Account::Reason reason) {
  using enum Account::Reason;
  if (reason == row_names) return "row names";
  if (reason == groups) return "labels the groups";
  if (reason == clusters) return "labels the clusters";
  return reason == nearly_unique ? "nearly unique" : reason == empty ? "empty" : "constant";
}

}  // namespace ridgeback::table
