#pragma once

#include <functional>

#include "data/row_source.hpp"

namespace ridgeback::formula {

/// Rows of positive weight, held in memory.
struct Sample {
  Eigen::MatrixXd cells;  ///< Decoded.
  Eigen::VectorXd targets;
  Eigen::VectorXd weights;
  std::vector<Index> origins;  ///< Each row's position in the table.

  [[nodiscard]] Index rows() const { return cells.rows(); }
  [[nodiscard]] Sample subset(const std::vector<Index>& rows) const;
  /// With the sample's weights.
  [[nodiscard]] double mean(const Eigen::VectorXd& values) const {
    return weights.dot(values) / weights.sum();
  }
};

/// Cells, the one target and the weights, if any, of some consecutive rows.
struct Stretch {
  Index first = 0;
  MatrixView cells, targets, weights;
};

/// One pass, in order, on this thread.
void for_each_stretch(const data::RowSource& source, const Execution& execution,
                      const std::function<void(const Stretch&)>& visit);

/// All rows of positive weight, or about `most` of them at random, in the table's order.
[[nodiscard]] Sample draw_sample(const data::RowSource& source, Index most, std::uint64_t seed,
                                 const Execution& execution);

}  // namespace ridgeback::formula
