#pragma once

#include "terms/formula/basis/block.hpp"
#include "terms/formula/basis/margin_maker.hpp"

namespace ridgeback::formula {

/// A cheap guess at which columns and pairs of columns could explain some residuals. Each column
/// has a few orthonormal probes, its first waves or its commonest levels, and one matrix product
/// tests all their products.
class Screen {
 public:
  Screen(MarginMaker& maker, MarginValues& margins, const std::vector<Index>& columns);

  /// About the gain in log evidence, for each of the columns.
  [[nodiscard]] Eigen::VectorXd singles(const Eigen::VectorXd& residuals) const;
  /// The same for pairs among some of them, by their places in `chosen`.
  [[nodiscard]] Eigen::MatrixXd pairs(const Eigen::VectorXd& residuals,
                                      const std::vector<Index>& chosen, int threads) const;

 private:
  Eigen::MatrixXf probes_;
  std::vector<Index> firsts_{0};
  std::vector<bool> is_ordered_;  // Its first probes are the likeliest.
};

}  // namespace ridgeback::formula
