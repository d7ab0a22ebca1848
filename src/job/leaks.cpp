#include "job/leaks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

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

  explicit Sample(const data::RowSource& cells) {
    const data::RowSource::Shape shape = cells.shape();
    const Index rows = std::min<Index>(shape.rows, shape.terms > 1000 ? 64 : 256);
    const Index runs = shape.rows > rows ? 8 : 1, run = rows / runs;
    x.resize(rows, shape.terms);
    y.resize(rows, std::min(shape.targets, most_targets));
    const linalg::Backend& host = linalg::plain_backend(Device::cpu);
    data::Buffers buffers;
    for (Index k = 0; k < runs; ++k) {
      const linalg::Range part{shape.rows / runs * k, run};
      host.copy(cells.terms(part, {0, x.cols()}, buffers).high, x.middleRows(k * run, run));
      host.copy(cells.targets(part, {0, y.cols()}, buffers), y.middleRows(k * run, run));
    }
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

/// The same among the sample's columns of numbers, or their logarithms.
std::vector<Index> exact_columns(const Sample& sample, const table::Schema& schema, Index target,
                                 bool in_logs) {
  const auto prepared = [&](const auto& values) {
    return in_logs ? VectorXd(values.array().log()) : VectorXd(values);
  };
  std::vector<Index> columns;
  for (Index j = 0; j < sample.x.cols(); ++j) {
    const table::Column& column = schema.columns[j];
    if (!column.is_category() && column.missing == 0 && (!in_logs || column.lowest > 0))
      columns.push_back(j);
  }
  const VectorXd y = prepared(sample.y.col(target));
  if (columns.empty() || 2 * std::ssize(columns) > y.size() || !y.allFinite()) return {};
  MatrixXd x(y.size(), columns.size());
  for (Index j = 0; j < x.cols(); ++j) x.col(j) = prepared(sample.x.col(columns[j]));
  const Path path({x, y}, {.standardize = true}, {.threads = 1});
  std::vector<Index> found = exact_terms(path, 0, (y.array() - y.mean()).square().mean());
  for (Index& j : found) j = columns[j];
  return found;
}

/// The columns that rise, or fall, with every step of the target.
std::vector<Index> monotone_columns(const Sample& sample, Index target) {
  constexpr Index fewest_steps = 30;
  const auto y = sample.y.col(target);
  std::vector<Index> order(y.size()), found;
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) { return y[i]; });
  for (Index j = 0; j < sample.x.cols(); ++j) {
    Index steps = 0, rising = 0, falling = 0;
    for (Index i = 1; i < y.size() && steps == std::max(rising, falling); ++i) {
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
    } else {
      columns = exact_columns(sample, schema, target, false);
    }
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
