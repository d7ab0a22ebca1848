#pragma once

#include "inference/inverse_root.hpp"
#include "inference/regression.hpp"

namespace ridgeback::stats {

/// The rows' clusters, numbered in order of first appearance.
struct Clusters {
  Clusters() = default;
  /// Throws InvalidInput unless every row has a label and there are two clusters or more.
  Clusters(const Regression& regression, const MatrixView& labels);

  std::vector<Index> of_row;  ///< For the system's rows. One of weight 0 joins the first cluster.
  Index count = 0;
};

/// M with SMSᵀ the robust covariance: the scatter of the scores wᵢrᵢ·[1 xᵢ]S of the observations
/// or the clusters, with the correction for small samples that `covariance` names.
MatrixXd score_covariance(const Regression& regression, const InverseRoot& root, Index target,
                          Covariance covariance, const Clusters& clusters);

}  // namespace ridgeback::stats
