#pragma once

#include "data/row_source.hpp"

namespace ridgeback::data {

/// A source on the host whose targets have more digits than a double holds.
class ExactTargets : public RowSource {
 public:
  virtual linalg::Pair exact_targets(Range rows, Range targets, Buffers& buffers) const = 0;
  MatrixView targets(Range rows, Range targets, Buffers& buffers) const override {
    return exact_targets(rows, targets, buffers).high;
  }
};

}  // namespace ridgeback::data
