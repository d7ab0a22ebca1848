#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "ridgeback/table_model.hpp"

namespace ridgeback::job {

/// Finds how well a classifier does that always gives the same answer.
class Commonest {
 public:
  /// A row's class, or all of its labels.
  void add(const auto& labels, double weight) {
    answer_.assign(labels.begin(), labels.end());
    most_ = std::max(most_, weights_[answer_] += weight);
  }
  /// Of the rows that have the commonest answer.
  [[nodiscard]] double weight() const { return most_; }

 private:
  std::vector<double> answer_;
  std::map<std::vector<double>, double> weights_;
  double most_ = 0;
};

/// Several models' errors on the same test rows, which come batch by batch.
class Scorecard {
 public:
  /// Each line has its names, and whether it is of classes.
  explicit Scorecard(std::vector<TestScore> lines);

  /// A column for each line. A row whose observed value is NaN is passed over.
  void add(const Eigen::MatrixXd& observed, const Eigen::MatrixXd& predicted,
           const Eigen::VectorXd& weights);
  /// Throws InvalidInput if the table had no row to judge some line by.
  [[nodiscard]] std::vector<TestScore> results(const std::string& table) const;

 private:
  struct Sums {
    Index rows = 0;
    double weight = 0, squared_weight = 0, loss = 0, absolute = 0;
    double mean = 0, squares = 0;  // Of the target.
    Commonest commonest;
  };

  std::vector<TestScore> lines_;
  std::vector<Sums> sums_;
  /// For two rivals and the difference d of their losses: Σ w²d and Σ w²d².
  std::map<std::pair<std::size_t, std::size_t>, std::pair<double, double>> differences_;
};

}  // namespace ridgeback::job
