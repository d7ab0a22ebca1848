#pragma once

#include <string>
#include <vector>

#include "outcome.hpp"
#include "ridgeback/classifier.hpp"

namespace ridgeback::cli {

/// All that `fit --classify` reports. Shares are of the weight of the held-out rows.
struct ClassOutcome {
  Outcome regression;  ///< Of the coded classes.
  Classifier classifier;
  Eigen::MatrixXd held_out_scores;
  double accuracy = 0;
  std::vector<Index> rows;  ///< In each class.
  Eigen::VectorXd recalls;  ///< The share of each class's rows that is predicted to be in it.
};

/// `data.y` is one column of positions in `texts` or, for several labels a row, a column of 0 and 1
/// for each of `targets`.
[[nodiscard]] ClassOutcome classify(const Data& data, const std::vector<std::string>& texts,
                                    const std::vector<std::string>& targets, const Options& options,
                                    bool balanced);

/// The classifier's model, with each score named after its class.
[[nodiscard]] Model named_scores(const Classifier& classifier);

/// Writes the classes that the scores decide and, if asked, each class's probability.
void write_classes(const std::string& file, const Classifier& classifier, const MatrixView& scores,
                   bool with_probabilities);
/// The same for the held-out scores, with probabilities and the rows' positions.
void write_held_out(const std::string& file, const ClassOutcome& outcome);

/// A line that lists the classes.
[[nodiscard]] std::string classes_fact(const Classes& classes);
[[nodiscard]] std::string summary_of(const ClassOutcome& outcome);
[[nodiscard]] std::string json_of(const ClassOutcome& outcome);
[[nodiscard]] std::string json_of(const Classifier& classifier);

}  // namespace ridgeback::cli
