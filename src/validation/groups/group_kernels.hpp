#pragma once

#include "system/rows.hpp"

namespace ridgeback::engine {

/// The matrices K_g = Φ_gΦ_gᵀ of the groups of some terms, in the host's memory. A group with more
/// terms than the order is kept as K_g, and any other as Φ_g.
class GroupKernels {
 public:
  /// A term whose group is negative takes no part.
  GroupKernels(const Backend& backend, std::vector<Index> group_of_terms, Index groups,
               Index order);

  /// Takes in the next terms, a row each.
  void add(const MatrixView& terms);

  [[nodiscard]] Index order() const { return narrow_.cols; }
  [[nodiscard]] const VectorXd& sizes() const { return sizes_; }
  /// The lower triangle of Σ variances[g]·K_g; the upper is 0.
  [[nodiscard]] Array sum(const VectorXd& variances) const;
  /// vᵀK_g·v: groups × vectors.
  [[nodiscard]] MatrixXd forms(const MatrixView& vectors) const;
  /// tr(P·K_g) for a symmetric P.
  [[nodiscard]] VectorXd traces(const MatrixXd& p) const;
  /// tr K_g and tr K_g², in two columns.
  [[nodiscard]] MatrixXd moments() const;

 private:
  struct Group {
    Range rows;     ///< Of `narrow_`, if it is kept as Φ_g.
    MatrixXd half;  ///< If not, K_g's lower triangle with its diagonal halved.
  };

  const Backend& backend_;
  std::vector<Index> group_of_terms_;
  Index added_ = 0;
  VectorXd sizes_;
  std::vector<Group> groups_;
  Array narrow_;  ///< The Φ_gᵀ, one above the other.
};

}  // namespace ridgeback::engine
