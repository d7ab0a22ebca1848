#pragma once

// Stochastic gradients take their rows a block at a time. A block is first tallied, which
// updates the centres and scales, and is then stepped through with these held fixed.

#include <span>
#include <vector>

#include "data/compressed.hpp"
#include "system/rows.hpp"

namespace ridgeback::engine {

using Eigen::ArrayXd;

/// What the steps of a block share. A row φ with residual r and weight w moves θ by −a·r·Gz,
/// where z = φ − centres, G = diag(gains) and a = min(step·w, 1/zᵀGz).
struct Frame {
  ArrayXd centres, gains;
  double step = 0;
};

/// One row's turn.
struct Visit {
  Index place;  ///< In the block.
  double weight;
};

/// Some rows of a matrix.
class RowBlock {
 public:
  virtual ~RowBlock() = default;

  /// Takes these runs of rows, one after another.
  virtual void load(std::span<const Range> runs) = 0;
  [[nodiscard]] virtual ArrayXd row(Index place) const = 0;
  /// For each column, with v = value − shift: Σ wv, Σ wv², and Σ w over the values that are not 0.
  /// There is a weight for each row.
  [[nodiscard]] virtual Eigen::ArrayX3d tally(const ArrayXd& shifts,
                                              std::span<const double> weights) = 0;
  /// Makes a step for each visit, after a tally, and returns the mean of the iterates. The targets
  /// are centred, and there is one for each row.
  [[nodiscard]] virtual ArrayXd descend(const Frame& frame, std::span<const Visit> visits,
                                        const double* targets, Eigen::Ref<ArrayXd> theta) const = 0;
};

/// Holds a copy of its rows, small enough to stay in cache.
class DenseRowBlock final : public RowBlock {
 public:
  /// `origin` is the caller's matrix behind that part of the rows, if it is dense; else empty.
  DenseRowBlock(const Rows& rows, Part part, const MatrixView& origin);

  void load(std::span<const Range> runs) override;
  [[nodiscard]] ArrayXd row(Index place) const override { return cells_.col(place).head(width_); }
  [[nodiscard]] ArrayXd column(Index index) const { return cells_.row(index).transpose(); }
  [[nodiscard]] Eigen::ArrayX3d tally(const ArrayXd& shifts,
                                      std::span<const double> weights) override;
  [[nodiscard]] ArrayXd descend(const Frame& frame, std::span<const Visit> visits,
                                const double* targets, Eigen::Ref<ArrayXd> theta) const override;

 private:
  [[nodiscard]] ArrayXd padded(const ArrayXd& values) const;

  const data::RowSource& source_;
  Part part_;
  MatrixView origin_;
  Index width_;
  data::Buffers buffers_;
  Eigen::ArrayXXd cells_;  ///< A row in each column, padded with zeros.
};

/// Reads the rows where they lie. A step costs its row's entries, centring included.
class SparseRowBlock final : public RowBlock {
 public:
  explicit SparseRowBlock(std::shared_ptr<const data::Compressed> matrix)
      : matrix_(std::move(matrix)) {}

  void load(std::span<const Range> runs) override;
  [[nodiscard]] ArrayXd row(Index place) const override;
  [[nodiscard]] Eigen::ArrayX3d tally(const ArrayXd& shifts,
                                      std::span<const double> weights) override;
  [[nodiscard]] ArrayXd descend(const Frame& frame, std::span<const Visit> visits,
                                const double* targets, Eigen::Ref<ArrayXd> theta) const override;

 private:
  std::shared_ptr<const data::Compressed> matrix_;
  std::vector<Index> rows_;
  Eigen::Array<bool, Eigen::Dynamic, 1> full_;  ///< The columns without a 0 in this block.
};

/// The factor a of a Frame.
inline double step_length(double weighted_step, double squared_norm) {
  return weighted_step * squared_norm > 1 ? 1 / squared_norm : weighted_step;
}

}  // namespace ridgeback::engine
