#pragma once

// A Bayesian linear model on rows in memory, to which groups of columns are added and from which
// they are taken, each with the exact change in the evidence (after Tipping and Faul, 2003).

#include <span>

#include "terms/formula/basis/block.hpp"
#include "terms/formula/basis/sample.hpp"
#include "validation/groups/group_evidence.hpp"

namespace ridgeback::formula {

/// Blocks side by side under one penalty.
struct Group {
  std::string label;
  std::vector<std::shared_ptr<const Block>> blocks;

  [[nodiscard]] Index width() const;
  [[nodiscard]] Values on(MarginValues& margins) const;
};

class GrowingFit {
 public:
  /// It borrows the sample and its margins' values.
  GrowingFit(const Sample& sample, MarginValues& margins, const Eigen::VectorXd& targets,
             int threads);

  /// A group's values on the rows: scaled, centred if dense, and times the roots of the weights.
  struct Member {
    Group group;
    Values values;
    Eigen::VectorXd means;  ///< Of the group's own values.
    Eigen::VectorXd scales;
    double alpha = 0;
    Index first = 0;  ///< In the model or the trial.
  };

  /// Some groups that are not in the model, given those that are.
  struct Trial {
    std::vector<Member> members;
    Eigen::MatrixXd gram, cross;  ///< With themselves, and with the model's columns.
    Eigen::MatrixXd whitened;     ///< L⁻¹S·cross
    Eigen::MatrixXd novelty;      ///< The Gram matrix of what the model cannot express.
    Eigen::VectorXd scores;       ///< Their products with the residuals.
  };
  /// Adding a trial's first groups at their best common penalty.
  struct Offer {
    Index groups = 0;
    double gain = 0;  ///< In the log evidence.
    double alpha = 0;
    Eigen::VectorXd coefficients;
  };

  [[nodiscard]] Trial try_out(std::span<const Group> groups) const;
  [[nodiscard]] Offer offer(const Trial& trial, Index groups) const;
  /// The change in the fitted values that the offer would make.
  [[nodiscard]] Eigen::VectorXd change(const Trial& trial, const Offer& offer) const;
  /// The squared residuals where that change is, over their mean. The evidence takes it to be 1.
  [[nodiscard]] double local_noise(const Eigen::VectorXd& change) const;
  void accept(Trial trial, const Offer& offer, const Eigen::VectorXd& change);

  /// What the log evidence would lose without these members, the other penalties being held.
  [[nodiscard]] double loss_without(const std::vector<Index>& members) const;
  /// Takes one step of the penalties toward the evidence's top, and drops these members.
  void improve(const std::vector<Index>& members = {});

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] Index width() const { return summary_.gram.rows(); }
  /// Times the roots of the weights.
  [[nodiscard]] const Eigen::VectorXd& residuals() const { return residuals_; }
  /// The share of the targets' squares that is left, with the penalty's.
  [[nodiscard]] double misfit() const;
  [[nodiscard]] double log_evidence() const;
  [[nodiscard]] Eigen::VectorXd fitted() const;
  /// Each row's prediction without it, at the same terms and penalties.
  [[nodiscard]] Eigen::VectorXd left_out() const;
  [[nodiscard]] Eigen::VectorXd predict(const MatrixView& cells) const;

 private:
  [[nodiscard]] Member prepare(const Group& group) const;
  [[nodiscard]] Eigen::MatrixXd cross(const Member& left, const Member& right) const;
  [[nodiscard]] Eigen::MatrixXd times(const Member& member, const Eigen::MatrixXd& matrix) const;
  /// The model's columns times a matrix.
  [[nodiscard]] Eigen::MatrixXd times(const Eigen::MatrixXd& matrix) const;
  [[nodiscard]] Eigen::VectorXd coefficients() const;
  [[nodiscard]] double left_over() const { return misfit() * summary_.target_squares[0]; }
  [[nodiscard]] MatrixView dense() const;
  void retune();
  void refit();

  const Sample* sample_;
  MarginValues* margins_;
  int threads_;
  double mean_;
  Eigen::VectorXd roots_, targets_, residuals_;
  std::vector<Member> members_;     // Whose dense values have moved to the next.
  std::vector<double> dense_;       // Column after column, for one product with all.
  std::vector<Index> dense_terms_;  // Their places in the model.
  engine::GroupedSummary summary_;
  engine::GroupFactor factor_;
};

}  // namespace ridgeback::formula
