#pragma once

#include <string>
#include <vector>

#include "csv_output.hpp"
#include "job/table_job.hpp"
#include "ridgeback/classifier.hpp"

namespace ridgeback::cli {

/// All that `fit --classify` reports. Shares are of the weight of the held-out rows.
struct ClassOutcome {
  job::Outcome regression;  ///< Of the coded classes.
  Classifier classifier;
  Eigen::MatrixXd held_out_scores;
  bool is_balanced = false;
  double accuracy = 0;
  double baseline = 0;      ///< The accuracy of always giving the commonest answer.
  std::vector<Index> rows;  ///< In each class.
  Eigen::VectorXd recalls;  ///< The share of each class's rows that is predicted to be in it.
};

/// The job has one target of levels or, for several labels a row, a target of 0 and 1 for each.
/// The outcome's regression is left for the job to complete.
[[nodiscard]] ClassOutcome classify(job::TableJob& job, bool balanced);

/// Calibrates anew, by leave-one-out at the model's penalty. The scores on folds of whole groups
/// lack what a group's own level adds, so they are weaker than those of the groups that it knows.
void calibrate_for_known_groups(const job::TableJob& job, bool balanced, ClassOutcome& outcome);

/// The classifier's model, with each score named after its class.
[[nodiscard]] Model named_scores(const Classifier& classifier);

/// The classes that the scores decide and, if asked, each class's probability.
[[nodiscard]] Figures class_figures(const Classifier& classifier, const MatrixView& scores,
                                    bool with_probabilities);

/// A line that lists the classes.
[[nodiscard]] std::string classes_fact(const Classes& classes);
[[nodiscard]] std::string summary_of(const ClassOutcome& outcome);

}  // namespace ridgeback::cli
