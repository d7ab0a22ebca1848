#pragma once

#include <map>
#include <string>
#include <vector>

#include "table/schema.hpp"

namespace ridgeback::table {

/// By name, for the columns whose numbers were written with one, as in "12 kg".
using Units = std::map<std::string, std::string>;

/// What was done to a table on its way to a model, apart from what the schema shows.
struct Account {
  enum class Reason { row_names, nearly_unique, empty, constant, groups, clusters };
  struct LeftOut {
    std::string name;
    Reason reason;
  };

  Index rows_without_target = 0;
  Index incomplete_rows = 0;  ///< Dropped for a missing feature.
  bool had_totals = false;    ///< In its last row, which was dropped.
  std::vector<LeftOut> left_out;
  std::vector<std::string> notes;  ///< On how the file was read.
  Units units;

  [[nodiscard]] Index dropped() const {
    return rows_without_target + incomplete_rows + Index{had_totals};
  }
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
