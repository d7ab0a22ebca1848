#include "table/totals.hpp"

#include <cmath>

namespace ridgeback::table {

bool holds_totals(const double* row, const Survey& survey, Index features) {
  // Fewer can add up by chance: with other columns that do, or without.
  constexpr Index fewest_rows = 5, fewest_for_target_alone = 20;
  const auto is_total = [&](Index slot) {  // To the digits that a sheet shows.
    return std::abs(survey.tallies[slot].numbers.sum - 2 * row[slot]) < 1e-4 * std::abs(row[slot]);
  };
  if (survey.rows < fewest_rows || features == 0 || !is_total(features)) return false;
  Index numbers = 0, totals = 0;
  for (Index slot = 0; slot < features; ++slot) {
    numbers += std::isnan(row[slot]) || row[slot] == 0 ? 0 : 1;
    totals += is_total(slot) ? 1 : 0;
  }
  const double target = row[features];
  if (std::abs(target) <= 20 && target == std::floor(target))  // A small count proves little.
    return totals > 0 && 2 * totals >= numbers;
  return 2 * totals >= numbers || survey.rows >= fewest_for_target_alone;
}

}  // namespace ridgeback::table
