#include "job/outlying_cells.hpp"

#include <cmath>

#include "data/outliers.hpp"
#include "job/sampled_cells.hpp"
#include "report/text.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::job {
namespace {

using data::Part;
using report::join;
using table::Column;

/// The columns that are worth a pass over the table. A gap among all of a column's values is also
/// one among some runs of rows together with the column's ends, and most columns have none there.
std::vector<Index> suspect_columns(const data::RowSource& cells, Part part,
                                   const std::vector<Column>& columns) {
  const Index rows = cells.shape().rows, count = std::ssize(columns);
  const Eigen::MatrixXd sample = sampled_cells(cells, part, count);
  std::vector<Index> suspects;
  for (Index j = 0; j < count; ++j) {
    const Column& column = columns[j];
    if (column.is_category()) continue;
    data::Extremes extremes;
    for (const double value : sample.col(j)) extremes.add(value);
    const bool shows_outliers = extremes.bulk().has_value();
    extremes.add(column.lowest, 0);
    extremes.add(column.highest, 0);
    // Outliers that are too rare to be drawn matter only if they are far enough out that one of
    // them holds a hundredth of the column's variance.
    const double reach = std::max(column.highest - column.mean, column.mean - column.lowest);
    const bool has_weighty_end = 10 * reach > std::sqrt(double(rows)) * column.deviation;
    if (shows_outliers || (has_weighty_end && extremes.bulk())) suspects.push_back(j);
  }
  return suspects;
}

std::string text_of(const Column& column, double value) {
  constexpr double milliseconds_a_day = 86'400'000;
  return table::level_of(column.kind == Column::Kind::date
                             ? table::date_cell(std::llround(value * milliseconds_a_day))
                             : value);
}

std::string warning_of(const Column& column, const data::ColumnOutliers& found,
                       const OutlyingCells& named, const CellOptions& options) {
  const auto end = [&](double value) {
    return column.kind == Column::Kind::date ? text_of(column, value) : report::general(value);
  };
  return join(named.place, ": ", named.value,
              found.count > 1 ? join(" and ", report::counted(found.count - 1, "more cell"), " lie")
                              : " lies",
              " far from the column's other values, which run from ", end(found.bulk.lowest),
              " to ", end(found.bulk.highest), ", and may distort the fit\nhint: correct the ",
              found.count > 1 ? "cells" : "cell", ", or give ",
              table::option(options, "na", named.value), " if that value means missing");
}

}  // namespace

void name_outliers(const table::Table& table, const CellOptions& options, Outcome& outcome) {
  constexpr std::size_t most_warnings = 3, most_columns = 20;
  const std::shared_ptr<const data::RowSource> cells = table.cells();
  const std::vector<Column>& features = table.schema().columns;
  for (const Part part : {Part::targets, Part::terms}) {
    const std::vector<Column>& columns = part == Part::terms ? features : table.targets();
    if (columns.empty()) continue;
    const Index first = part == Part::terms ? 0 : std::ssize(features);
    for (const data::ColumnOutliers& found :
         data::find_outliers(*cells, part, suspect_columns(*cells, part, columns))) {
      if (outcome.outliers.size() == most_columns) break;
      const Outlier& farthest = found.cells[0];
      const Column& column = columns[farthest.term];
      outcome.outliers.push_back({column.name, table.describe(farthest.row, first + farthest.term),
                                  text_of(column, farthest.value), found.count});
      if (outcome.outliers.size() <= most_warnings)
        outcome.warnings.push_back(warning_of(column, found, outcome.outliers.back(), options));
    }
  }
  for (const Outlier& outlier : outcome.never_held_out())
    outcome.unjudged_rows.push_back(table.describe(outlier.row));
  if (outcome.unjudged_rows.empty()) return;
  outcome.warnings.push_back(
      join(report::listed(outcome.unjudged_rows, most_warnings),
           ": fitted but never held out, as an outlying value would dictate ", outcome.at_stake(),
           ". The scores are those of the other rows"));
}

}  // namespace ridgeback::job
