#include "job/leaks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "job/sampled_cells.hpp"
#include "report/text.hpp"
#include "table/encoding.hpp"

namespace ridgeback::job {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Names = std::vector<std::string>;

/// Of the target's variance. It allows for a computed column that was rounded to five digits.
constexpr double unexplained = 2e-8;
/// With fewer rows to spare, an exact fit says little.
constexpr Index spare_rows = 8;
constexpr Index most_targets = 16;

/// Runs of rows from all over the table.
struct Sample {
  MatrixXd x, y;

  explicit Sample(const data::RowSource& cells)
      : x(sampled_cells(cells, data::Part::terms, cells.shape().terms)),
        y(sampled_cells(cells, data::Part::targets,
                        std::min(cells.shape().targets, most_targets))) {}

  [[nodiscard]] std::vector<Index> all_rows() const {
    std::vector<Index> rows(x.rows());
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }
};

/// The terms that take part, if least squares leaves nothing of the target.
std::vector<Index> exact_terms(const Path& path, Index target, double variance) {
  if (path.rows() < path.rank() + 1 + spare_rows || !(variance > 0) ||
      !(path.least_squares_errors()[target] <= unexplained * variance))
    return {};
  const Fit exact = path.fit(Penalties::lambda({0}));
  const VectorXd effects =
      exact.model.coefficients.middle_cols(target, 1).to_eigen().cwiseAbs().cwiseProduct(
          exact.term_deviations);
  std::vector<Index> terms;
  for (Index j = 0; j < effects.size(); ++j) {
    if (effects[j] > 10 * std::sqrt(unexplained * variance)) terms.push_back(j);
  }
  return terms;
}

/// The rows of those that have a value in the column.
std::vector<Index> filled_in(const Sample& sample, Index column, std::vector<Index> rows) {
  std::erase_if(rows, [&](Index i) { return std::isnan(sample.x(i, column)); });
  return rows;
}

/// Some of the sample's columns, and the rows that are complete in them.
struct Choice {
  std::vector<Index> columns, rows;

  /// False, and no change, if too few rows would be left to tell an exact fit from chance.
  bool add(const Sample& sample, Index column) {
    constexpr std::size_t fewest_rows = 20;
    std::vector<Index> left = filled_in(sample, column, rows);
    if (left.size() < std::max(fewest_rows, 2 * columns.size() + 2)) return false;
    rows = std::move(left);
    columns.push_back(column);
    return true;
  }
};

/// The same among those columns, or their logarithms.
std::vector<Index> exact_among(const Sample& sample, const Choice& choice, Index target,
                               bool in_logs) {
  const auto& [columns, rows] = choice;
  if (columns.empty() || 2 * columns.size() > rows.size()) return {};
  MatrixXd x = sample.x(rows, columns);
  VectorXd y = sample.y(rows, target);
  if (in_logs) {
    x = x.array().log();
    y = y.array().log();
  }
  if (!y.allFinite() || y.minCoeff() == y.maxCoeff()) return {};
  const Path path({x, y}, {.standardize = true}, {.threads = 1});
  std::vector<Index> found = exact_terms(path, 0, (y.array() - y.mean()).square().mean());
  for (Index& j : found) j = columns[j];
  std::ranges::sort(found);
  return found;
}

/// The same among the columns of numbers. Those with gaps join, fullest first, while enough rows
/// are complete, and a few of the rest are tried one by one.
std::vector<Index> exact_columns(const Sample& sample, const table::Schema& schema, Index target,
                                 bool in_logs) {
  constexpr std::size_t most_tries = 12;
  Choice whole{.rows = sample.all_rows()};
  std::vector<Index> with_gaps;
  for (Index j = 0; j < sample.x.cols(); ++j) {
    const table::Column& column = schema.columns[j];
    if (column.is_category() || (in_logs && column.lowest <= 0)) continue;
    (column.missing > 0 ? with_gaps : whole.columns).push_back(j);
  }
  std::ranges::stable_sort(with_gaps, {}, [&](Index j) { return schema.columns[j].missing; });
  std::vector<Choice> choices{whole};
  for (const Index j : with_gaps) {
    if (choices[0].add(sample, j) || choices.size() > most_tries) continue;
    if (Choice alone = whole; alone.add(sample, j)) choices.push_back(std::move(alone));
  }
  if (choices[0].columns != whole.columns) choices.insert(choices.begin(), whole);
  for (const Choice& choice : choices) {
    if (std::vector<Index> found = exact_among(sample, choice, target, in_logs); !found.empty())
      return found;
  }
  return {};
}

/// The columns that rise, or fall, with every step of the target.
std::vector<Index> monotone_columns(const Sample& sample, Index target) {
  constexpr Index fewest_steps = 30;
  const auto y = sample.y.col(target);
  std::vector<Index> sorted = sample.all_rows(), found;
  std::ranges::sort(sorted, {}, [&](Index i) { return y[i]; });
  for (Index j = 0; j < sample.x.cols(); ++j) {
    const std::vector<Index> order = filled_in(sample, j, sorted);
    Index steps = 0, rising = 0, falling = 0;
    for (Index i = 1; i < std::ssize(order) && steps == std::max(rising, falling); ++i) {
      if (y[order[i]] == y[order[i - 1]]) continue;
      ++steps;
      rising += sample.x(order[i], j) > sample.x(order[i - 1], j) ? 1 : 0;
      falling += sample.x(order[i], j) < sample.x(order[i - 1], j) ? 1 : 0;
    }
    if (steps >= fewest_steps && steps == std::max(rising, falling)) found.push_back(j);
  }
  return found;
}

}  // namespace

Names find_leaks(const table::Table& table, const Path* path, const Fit& fit,
                 const CellOptions& options) {
  const Model& model = fit.model;
  const table::Schema& schema = table.schema();
  const table::PlainTerms* plain = model.encoding->plain();
  const bool has_columns = path != nullptr && plain != nullptr && !model.map;
  const Sample sample(*table.cells());
  Names leaks;
  for (Index target = 0; target < sample.y.cols(); ++target) {
    std::vector<Index> columns;
    if (has_columns) {
      columns = exact_terms(*path, target, fit.target_variances[target]);
      for (Index& term : columns) term = plain->columns()[term / model.degree];
      std::ranges::sort(columns);
      columns.erase(std::ranges::unique(columns).begin(), columns.end());
    }
    // Filled gaps hide an exact fit from the path.
    if (!has_columns ||
        (columns.empty() && std::ranges::any_of(schema.columns, &table::Column::missing)))
      columns = exact_columns(sample, schema, target, false);
    const char* relation = " is an exact function of ";
    if (columns.empty()) columns = exact_columns(sample, schema, target, true);
    if (columns.empty()) {
      columns = monotone_columns(sample, target);
      relation = " has exactly the order of ";
    }
    if (columns.empty()) continue;
    Names names;
    for (const Index j : columns) names.push_back(report::spelled(schema.columns[j].name));
    leaks.push_back(report::join(report::spelled(model.target_names[target]), relation,
                                 report::listed(names), "; ", table::option(options, "ignore"),
                                 " what will not be known when predicting"));
  }
  return leaks;
}

}  // namespace ridgeback::job
