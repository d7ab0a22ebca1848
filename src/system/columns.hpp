#pragma once

#include "system/rows.hpp"

namespace ridgeback::engine {

/// Where the terms or the targets lie and how far they spread, all weighted.
struct Columns {
  /// The centre is shift + offset: the mean with an intercept, else 0. Two parts keep the digits
  /// of a small spread about a large mean.
  VectorXd shift, offset;
  /// The engine works on (value − centre)/unit. Each is a power of two near the column's range.
  VectorXd unit;
  /// Root mean squares in that unit: about the mean, about the centre, and about 0.
  VectorXd deviation, spread, magnitude;

  /// For columns whose means lie `drift` from `shift`; that and the variance are in their units.
  static Columns from_moments(const VectorXd& shift, const VectorXd& unit, const VectorXd& drift,
                              const VectorXd& variance, bool centred);
};

/// ((value − shift) − offset) · scale, ready for the back end.
class Packing {
 public:
  Packing() = default;
  Packing(const Backend& backend, const VectorXd& shift, const VectorXd& offset,
          const VectorXd& scale);
  /// To the columns' own centres and units.
  Packing(const Backend& backend, const Columns& columns)
      : Packing(backend, columns.shift, columns.offset, columns.unit.cwiseInverse()) {}

  /// For a block that starts at column `first`.
  [[nodiscard]] Transform transform(Index first = 0, const double* row_scale = nullptr) const;

 private:
  Array values_;
  bool shifted_ = false;
  bool offset_ = false;
};

/// Measures columns in one pass, about a trial centre and unit that a sample of rows suggests.
/// If the pass shows the trial to have cost digits, the pass is repeated with a better one.
class Survey {
 public:
  Survey(const Rows& rows, Part part, bool centred);

  /// Takes 0 for the trial centre of all but the given columns.
  void centre_only(const std::vector<Index>& columns);
  void start(int workers);
  void add(const MatrixView& block, Index first_col, const double* weights, int worker) const;
  /// Takes Σ wv and Σ wv² of the trial's values from elsewhere, in place of `add`.
  void adopt(const VectorXd& sums, const VectorXd& squares) const;
  /// False asks for another pass. Throws InvalidInput for a non-finite value.
  [[nodiscard]] bool finish();

  /// Brings a block to the trial's centre and unit.
  [[nodiscard]] Transform trial(const double* row_scale) const;
  /// In the columns' units: how far the means lie from the trial's centre, and from 0.
  [[nodiscard]] const VectorXd& drift() const { return drift_; }
  [[nodiscard]] const VectorXd& means() const { return means_; }
  [[nodiscard]] Columns& columns() { return columns_; }

 private:
  /// cols × 3: sums, squares and largest sizes, over all workers.
  [[nodiscard]] MatrixXd totals() const;

  const Rows& rows_;
  Part part_;
  bool centred_;
  int attempts_ = 0;
  VectorXd shift_, unit_, drift_, means_;
  Array trial_, sums_;
  Columns columns_;
};

/// A survey in a pass of its own.
Columns measure(const Rows& rows, Part part, bool centred);

/// Moments that gather in the columns of a cols × 3 matrix: sums, squares and largest sizes.
linalg::Moments moments_into(const MatrixView& three_columns, const double* weights);

/// Σᵢ wᵢ·m(i, j) and Σᵢ wᵢ·m(i, j)² in the two columns of a host matrix; `weights` may be null.
MatrixXd column_sums(const Backend& backend, const MatrixView& m, const double* weights = nullptr);

}  // namespace ridgeback::engine
