#pragma once

// Cells that lie far from the other values of their column, as a slip or an unknown code does.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "data/finite.hpp"
#include "data/row_source.hpp"

namespace ridgeback::data {

/// The range of a column's values without its outliers.
struct Bulk {
  double lowest = 0, highest = 0;

  /// How far a value lies outside the range, in widths of it.
  [[nodiscard]] double distance(double value) const {
    return std::max(lowest - value, value - highest) / (highest - lowest);
  }
};

/// What counts as outlying. Cells are named by the default.
struct Outlying {
  double least_gap = 5;  ///< In ranges of the other values.
  Index most_cells = std::numeric_limits<Index>::max();
};

/// The few lowest and the few highest distinct values of a column, and how often each came.
class Extremes {
 public:
  /// NaN is passed over.
  void add(double value, Index count = 1) {
    if (std::isnan(value)) return;
    cells_ += count;
    if (value >= high_.back().value) insert(high_, value, count);
    if (-value >= low_.back().value) insert(low_, -value, count);
  }

  /// Absent unless there are outliers: up to 16 distinct values at each end that lie beyond all the
  /// others by more than the gap. They fill at most 15% of the cells, or a third if one value
  /// repeats as a code does. Unlike a count of standard deviations, a gap is not hidden by the
  /// outliers themselves, and a long tail seldom has one.
  [[nodiscard]] std::optional<Bulk> bulk(const Outlying& outlying = {}) const;

  struct Entry {
    double value = -std::numeric_limits<double>::infinity();
    Index count = 0;
  };
  /// Up to five. Each starts at its end of the column.
  [[nodiscard]] std::vector<Entry> lowest() const { return listed(low_, -1); }
  [[nodiscard]] std::vector<Entry> highest() const { return listed(high_, 1); }

 private:
  using End = std::array<Entry, 17>;  // Falling.
  static void insert(End& end, double value, Index count);
  static std::vector<Entry> listed(const End& end, double sign);

  End high_, low_;  // The low values are negated.
  Index cells_ = 0;
};

struct ColumnOutliers {
  Bulk bulk;
  Index count = 0;
  std::vector<Outlier> cells;  ///< The farthest few, the farthest first.
};

/// Of those of the given columns, which rise, that have outliers in the rows of positive weight.
/// The column with the farthest comes first. It takes one pass, and a second if there are any.
[[nodiscard]] std::vector<ColumnOutliers> find_outliers(const RowSource& source, Part part,
                                                        const std::vector<Index>& columns,
                                                        const Outlying& outlying = {});

}  // namespace ridgeback::data
