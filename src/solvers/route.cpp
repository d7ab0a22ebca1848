#include "solvers/route.hpp"

#include <algorithm>

#include "data/memory.hpp"
#include "system/planner.hpp"

namespace ridgeback::engine {
namespace {

double order_of(const Rows& rows) { return double(std::min(rows.positive_rows, rows.terms)); }

bool is_split(const Rows& rows) {
  return rows.dense_terms && rows.sparse_entries && rows.positive_rows > rows.terms;
}

double gram_cost(const Rows& rows) {
  const double dense = double(rows.positive_rows) * double(rows.terms) * order_of(rows);
  if (!rows.dense_terms || !rows.sparse_entries) return dense;
  // Pairs of entries in a line, of which uneven lines have more than even ones.
  const double length = double(std::max(rows.positive_rows, rows.terms));
  return std::min(dense, 3 * scattered_cost * std::pow(double(*rows.sparse_entries), 2) / length);
}

/// Of AᵀA·u for some columns u. One column is bound by memory.
double step_cost(const Rows& rows, Index columns) {
  const auto count = static_cast<double>(columns);
  const double making = rows.is_mapped ? 100 : 0;
  const double vectors = 200 * double(rows.rows + rows.terms) * count;
  if (rows.sparse_entries) return vectors + double(*rows.sparse_entries) * (60 + 30 * count);
  return vectors + double(rows.rows) * double(rows.terms) * (60 + making + 4 * count);
}

double spectrum_cost(const Rows& rows) {
  const double order = order_of(rows);
  // Split rows are rotated by their entries, and then multiplied by some sixty penalties.
  const double passes =
      is_split(rows)
          ? 2 * order * (2 * double(rows.sparse_entries.value_or(0)) + 60 * double(rows.rows))
          : 3 * gram_cost(rows);
  return passes + 10 * order * order * order;
}

double gradients_cost(const Rows& rows) {
  constexpr double typical_steps = 5000;  // Over all folds.
  return typical_steps * step_cost(rows, 1) * double(rows.targets);
}

}  // namespace

bool can_factor(const Rows& rows) {
  const double order = order_of(rows);
  return order <= largest_order && spectrum_copies * 8 * order * order <= data::memory_limit();
}

double affordable_steps(const Rows& rows) {
  constexpr double fewest_steps = 100, negligible = 2e8;
  const double order = order_of(rows);
  const double direct = gram_cost(rows) + order * order * order;
  const double steps = direct / step_cost(rows, rows.targets);
  return direct > negligible && steps >= fewest_steps ? steps : 0;
}

bool tunes_by_gradients(const Rows& rows, double bearable) {
  return !can_factor(rows) ||
         (rows.sparse_entries && spectrum_cost(rows) > std::max(bearable, gradients_cost(rows)));
}

bool absorbing_pays(const Rows& rows, Index levels) {
  // A spectrum also splits the error, so it keeps the work that takes a tenth of a second.
  constexpr double quick = 4e10, bearable = 1e12, penalties = 50;
  const auto width = double(rows.terms - levels + rows.targets + 1);
  const double cost =
      penalties * width * (double(rows.rows + levels) * (2 * width + 60) + width * width);
  return levels >= 500 && spectrum_cost(rows) > std::max(quick, cost) &&
         cost < std::max(bearable, gradients_cost(rows));
}

bool descends_on_summary(const Rows& rows, bool is_path) {
  // Working sets take some ten passes for one penalty. On a path through tall data they end up
  // holding most of the Gram matrix, unless it is sparse.
  const double negligible = is_path ? 1e8 : 1e7;
  // The Gram matrix of thousands of sparse terms is far larger than they are.
  if (rows.positive_rows < rows.terms ||
      (rows.sparse_entries && rows.terms * rows.terms > 8 * *rows.sparse_entries + 1'000'000))
    return false;
  const double passes = (is_path ? 300 : 15) * double(rows.targets);
  const double cost = gram_cost(rows) + 400 * order_of(rows) * order_of(rows);
  return can_factor(rows) && cost <= std::max(negligible, passes * step_cost(rows, 1));
}

}  // namespace ridgeback::engine
