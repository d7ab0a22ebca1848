#include "job/related_rows.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "terms/formula/basis/sample.hpp"

namespace ridgeback::job {
namespace {

constexpr Index fewest_blocks = 8;

double cell_of(const MatrixView& cells, Index row, Index column) {
  return static_cast<const double*>(cells.data)[row * cells.row_stride + column * cells.col_stride];
}

std::vector<Index> date_columns(const table::Table& table) {
  std::vector<Index> found;
  for (Index j = 0; const table::Column& column : table.schema().columns) {
    if (column.kind == table::Column::Kind::date) found.push_back(j);
    ++j;
  }
  return found;
}

Eigen::VectorXd cells_in(const table::Table& table, Index column) {
  Eigen::VectorXd values(table.rows());
  formula::for_each_stretch(*table.cells(), {}, [&](const formula::Stretch& some) {
    values.segment(some.first, some.cells.rows) = some.cells.middle_cols(column, 1).to_eigen();
  });
  return values;
}

/// Gaps are passed over.
bool never_falls(const Eigen::VectorXd& values) {
  double latest = -INFINITY;
  return std::ranges::none_of(values, [&](double value) {
    latest = std::fmax(latest, value);
    return value < latest;
  });
}

/// How many runs of one value the column has; 0 if they are mostly single rows, or values recur.
Index count_runs(const MatrixView& cells, Index column) {
  constexpr Index patience = 40;
  boost::unordered_flat_set<double> seen;
  Index runs = 0;
  const Index rows = cells.rows;
  for (Index i = 0; i < rows; ++i) {
    const double value = cell_of(cells, i, column);
    if (std::isnan(value) || (i > 0 && value == cell_of(cells, i - 1, column))) continue;
    seen.insert(value);
    ++runs;
    if (2 * runs > i + patience || 3 * runs > 4 * std::ssize(seen) + patience) return 0;
  }
  return 2 * runs <= rows && 3 * runs <= 4 * std::ssize(seen) ? runs : 0;
}

/// For each of the first rows, the first one with its value in the column. Empty if values seldom
/// repeat or are only two, which is judged early unless the column is `likely` to have repeats.
std::vector<Index> first_with_value(const MatrixView& cells, Index column, bool likely,
                                    Index& distinct) {
  constexpr Index most_rows = 3000, patience = 150;
  boost::unordered_flat_map<double, Index> firsts;
  std::vector<Index> found;
  for (Index i = 0; i < std::min(cells.rows, most_rows); ++i) {
    const double value = cell_of(cells, i, column);
    found.push_back(std::isnan(value) ? i : firsts.try_emplace(value, i).first->second);
    if (i == patience && !likely && (std::ssize(firsts) > i || std::ssize(firsts) < 3)) return {};
  }
  distinct = std::ssize(firsts);
  return distinct > 1 && 2 * distinct <= std::ssize(found) ? found : std::vector<Index>();
}

/// Whether no two rows agree in both columns, as a panel's unit and period never do, although many
/// would by chance.
bool are_crossed(const std::vector<Index>& one, const std::vector<Index>& other) {
  const Index rows = std::ssize(one);
  boost::unordered_flat_set<Index> seen;
  for (Index i = 0; i < rows; ++i) {
    if (!seen.insert(one[i] * rows + other[i]).second) return false;
  }
  const auto equal_pairs = [&](const std::vector<Index>& firsts) {
    std::vector<double> counts(rows);
    double pairs = 0;
    for (const Index first : firsts) pairs += counts[first]++;
    return pairs;
  };
  return equal_pairs(one) * equal_pairs(other) > 12 * double(rows * rows) / 2;
}

bool is_period(const table::Column& column) {
  return column.kind == table::Column::Kind::date ||
         (!column.is_category() && column.lowest >= 1700 && column.highest <= 2100);
}

/// Whether two columns are more than one thing in two spellings, as a number and its square are.
bool are_unrelated_in_order(const MatrixView& cells, Index one, Index other, Index rows) {
  Index alike = 0, unlike = 0;
  for (Index i = 1; i < rows; ++i) {
    const double product = (cell_of(cells, i, one) - cell_of(cells, i - 1, one)) *
                           (cell_of(cells, i, other) - cell_of(cells, i - 1, other));
    alike += product > 0 ? 1 : 0;
    unlike += product < 0 ? 1 : 0;
  }
  return 20 * std::min(alike, unlike) > alike + unlike;
}

}  // namespace

std::optional<Index> date_column(const table::Table& table) {
  const std::vector<Index> dates = date_columns(table);
  if (dates.empty()) return {};
  if (dates.size() == 1) return dates[0];
  const auto ordered =
      std::ranges::find_if(dates, [&](Index j) { return never_falls(cells_in(table, j)); });
  return ordered != dates.end() ? *ordered : dates[0];
}

Eigen::VectorXd dates_against_order(const table::Table& table) {
  const std::optional<Index> column = date_column(table);
  if (!column) return {};
  Eigen::VectorXd dates = cells_in(table, *column);
  if (never_falls(dates)) return {};
  if (date_columns(table).size() == 1 && !dates.hasNaN()) return dates;
  throw InvalidInput("--fold-order time goes by the rows' order, which the dates in ",
                     report::quote(table.schema().columns[*column].name),
                     " contradict\nhint: give --time a column that has every row's time");
}

std::optional<Index> block_column(const table::Table& table, const Copies& copies) {
  constexpr Index most_columns = 300, most_scanned = 50'000;
  MatrixView cells = table.feature_cells();
  cells = cells.block(0, 0, std::min(cells.rows, most_scanned), std::min(cells.cols, most_columns));
  Eigen::MatrixXd without_copies;
  if (copies.count > 0) {
    std::vector<Index> distinct;
    for (Index row = 0; row < cells.rows; ++row) {
      if (copies.originals[row] == row) distinct.push_back(row);
    }
    cells = without_copies = cells.to_eigen()(distinct, Eigen::indexing::all);
  }
  const std::vector<table::Column>& columns = table.schema().columns;
  const Index width = cells.cols;
  std::optional<Index> best;
  Index most = fewest_blocks - 1;
  const auto offer = [&](Index j, Index blocks) {
    // A category is the likelier name for the same blocks.
    if (blocks > most || (best && blocks == most && columns[j].is_category())) best = j;
    most = std::max(most, blocks);
  };
  std::vector<Index> distinct(width);
  std::vector<std::vector<Index>> firsts(width);
  for (Index j = 0; j < width; ++j) {
    const bool likely = columns[j].is_category() || is_period(columns[j]);
    firsts[j] = first_with_value(cells, j, likely, distinct[j]);
  }
  for (Index j = 0; j < width; ++j) {
    if (firsts[j].empty() || is_period(columns[j])) continue;
    for (Index t = 0; t < width && distinct[j] > most; ++t) {
      const bool may_count_time =
          is_period(columns[t]) || (columns[j].is_category() && !columns[t].is_category());
      if (may_count_time && !firsts[t].empty() && are_crossed(firsts[j], firsts[t]))
        offer(j, distinct[j]);
    }
  }
  if (best) return best;
  for (Index j = 0; j < width; ++j) {
    if (columns[j].kind != table::Column::Kind::date) offer(j, count_runs(cells, j));
    if (columns[j].kind != table::Column::Kind::number || distinct[j] < fewest_blocks)
      firsts[j].clear();
  }
  if (best) return best;
  for (Index j = 0; j < width; ++j) {
    const Index rows = std::ssize(firsts[j]);
    for (Index other = 0; other < width && rows > 0 && distinct[j] > most; ++other) {
      if (other == j || firsts[other].empty() || 2 * distinct[other] < distinct[j]) continue;
      // Two blocks may have one value by chance.
      Index allowed = (rows - distinct[j]) / 10;
      for (Index i = 0; i < rows && allowed >= 0; ++i)
        allowed -= firsts[other][i] != firsts[other][firsts[j][i]] ? 1 : 0;
      if (allowed >= 0 && are_unrelated_in_order(cells, j, other, rows)) offer(j, distinct[j]);
    }
  }
  return best;
}

}  // namespace ridgeback::job
