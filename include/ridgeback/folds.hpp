#pragma once

#include <cstdint>
#include <vector>

#include "ridgeback/array.hpp"

namespace ridgeback {

/// A model is fitted on the rows `train` and judged on the rows `test`.
struct Split {
  std::vector<Index> train;
  std::vector<Index> test;
};

/// The splits of a cross-validation. The makers throw InvalidInput for fewer than 2 folds, or more
/// than there are rows or groups.
struct Folds {
  std::vector<Split> splits;

  /// Runs of neighbouring rows, the first ones a row longer: scikit-learn's KFold.
  static Folds blocked(Index rows, Index count);
  /// Rows dealt at random. A seed gives the same folds on every platform.
  static Folds shuffled(Index rows, Index count, std::uint64_t seed = 0);
  /// Rows with equal labels stay together; the largest group goes to the lightest fold first.
  static Folds grouped(const std::vector<Index>& labels, Index count);
  /// Each fold is judged on the run of rows that follows all its training rows: scikit-learn's
  /// TimeSeriesSplit.
  static Folds time_ordered(Index rows, Index count);

  /// The same for rows in any order. Rows of one time stay together, so there may be fewer folds.
  static Folds by_time(const std::vector<double>& times, Index count);

  /// Throws InvalidInput, naming the fold, if one is empty or has a row out of range.
  void check(Index rows) const;
};

}  // namespace ridgeback
