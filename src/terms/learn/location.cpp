#include "terms/learn/location.hpp"

#include <cmath>
#include <numeric>

#include "ridgeback/error.hpp"
#include "system/dead_terms.hpp"
#include "system/input.hpp"
#include "system/planner.hpp"

namespace ridgeback::features {

using namespace engine;

Rows feature_rows(const Data& data) {
  static constexpr double zero = 0;
  const bool on_card = data.x.device == Device::cuda || data.weights.device == Device::cuda;
  return checked_rows({data.x, {&zero, data.x.rows, 1, 0, 0}, data.weights}, {},
                      {.threads = 1, .device = on_card ? Device::cuda : Device::cpu});
}

Location::Location(const Rows& rows) {
  const Columns columns = measure(rows, Part::terms, true);
  const auto varies =
      columns.deviation.array() > rank_threshold(rows.scalar) * columns.magnitude.array();
  means = columns.shift + columns.offset;
  deviations = varies.select(columns.deviation.cwiseProduct(columns.unit), 0);
  dead = dead_terms(columns, faint_share, rows.first_unscaled.value_or(rows.terms));
  deviations(dead).setZero();
}

VectorXd Location::inverse_deviations() const {
  return (deviations.array() > 0).select(deviations.cwiseInverse(), 0);
}

std::vector<Index> all_columns(Index count) {
  std::vector<Index> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

double checked_gamma(double gamma) {
  if (std::isfinite(gamma) && gamma >= 0) return gamma;
  throw InvalidInput("gamma is ", gamma, "; give a finite number, 0 or more");
}

}  // namespace ridgeback::features
