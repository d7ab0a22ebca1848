#pragma once

#include "ridgeback/fit.hpp"

/// Rows that are not independent, and so flatter an error that holds them out one by one.
namespace ridgeback {

/// Rows that repeat an earlier one, targets included.
///
/// A fit is the same if the first of them takes the weight of all. Leaving that one out then leaves
/// out its copies too.
struct Copies {
  Index count = 0;
  std::vector<Index> originals;  ///< Each row's first occurrence. Empty if there is no copy.

  /// Those weights, from the given ones, which may be empty.
  [[nodiscard]] Eigen::VectorXd merged_weights(const MatrixView& weights) const;
  /// Gives each copy its original's row, as of held-out predictions.
  [[nodiscard]] Eigen::MatrixXd spread(Eigen::MatrixXd by_row) const;
  /// Counts the copies in a fit that was made with the merged weights.
  void add_to(Fit& fit) const;
};

/// Finds none unless rows repeat far more often than chance explains, and none on a card.
[[nodiscard]] Copies find_copies(const Data& data, const Execution& execution = {});

/// The correlation of each row's noise with the next one's, where the targets and the predictions
/// follow each other too, and it is beyond chance; otherwise 0. It reads the first 2,000 rows and
/// 15 targets.
[[nodiscard]] double serial_correlation(const Data& data, const Fit& fit);

}  // namespace ridgeback
