#pragma once

#include "data/row_source.hpp"

namespace ridgeback::data {

/// A source with terms of its own, and another's targets and weights.
class DerivedRows : public RowSource {
 public:
  explicit DerivedRows(std::shared_ptr<const RowSource> source) : source_(std::move(source)) {}

  MatrixView targets(Range rows, Range targets, Buffers& buffers) const override {
    return source_->targets(rows, targets, buffers);
  }
  MatrixView weights(Range rows, Buffers& buffers) const override {
    return source_->weights(rows, buffers);
  }
  [[nodiscard]] Index original_row(Index row) const override { return source_->original_row(row); }

 protected:
  std::shared_ptr<const RowSource> source_;
};

}  // namespace ridgeback::data
