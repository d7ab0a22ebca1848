#pragma once

#include "solve/net_problem.hpp"

namespace ridgeback::engine {

/// The weighted means and covariances of some rows' terms and targets, which is all that the
/// elastic net needs of tall data, to fit on those rows or to be judged on them.
class Covariances {
 public:
  Covariances() = default;
  explicit Covariances(const Rows& rows);

  /// Takes in other rows.
  void merge(const Covariances& other);
  [[nodiscard]] std::unique_ptr<NetProblem> problem(const Objective& objective) const;
  /// Σ wᵢeᵢ²/W on these rows, for each of a target's solutions on others.
  [[nodiscard]] VectorXd errors(const Scaling& scaling, Index target,
                                const std::vector<PathPoint>& points) const;

 private:
  double weight_ = 0;
  Scalar input_ = float64;
  /// Of the terms and then the targets, in the sense of Columns.
  VectorXd shift_, offset_, unit_, variances_;
  MatrixXd with_terms_;  ///< terms × (terms + targets), in units.
};

}  // namespace ridgeback::engine
