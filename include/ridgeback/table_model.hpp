#pragma once

#include "ridgeback/classifier.hpp"
#include "ridgeback/dataset.hpp"
#include "ridgeback/uncertainty.hpp"

namespace ridgeback {

/// Some numbers for each of some rows.
struct Figures {
  std::vector<std::string> names;  ///< Of the columns.
  Eigen::MatrixXd values;
  /// If there are any, the first column holds positions among these.
  std::vector<std::string> classes;
  /// Each row's position in the data, from 0. Absent if every row is there, in order.
  std::optional<std::vector<Index>> rows;
  std::vector<std::string> notes;  ///< Such as how many rows lie far outside the training data.
};

/// A model with all else that its file holds.
struct TableModel {
  Model model;                             ///< Of the scores, if there is a classifier.
  std::optional<Classifier> classifier;    ///< It has the same model.
  std::vector<Uncertainty> uncertainties;  ///< What intervals need; one a target, or none.
  std::string name = "the model";          ///< For messages.

  [[nodiscard]] static TableModel load(const std::filesystem::path& file);
  void save(const std::filesystem::path& file) const;

  /// What `ridgeback show` prints, without and with --json.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;

  /// A row of figures for each row: the predictions or classes, and what the query adds to them.
  /// Columns are matched by name, and others are passed over.
  [[nodiscard]] Figures predict(Dataset rows, const Query& query = {},
                                const Caller& caller = {}) const;
  /// Writes the same to the query's `output` as it goes, or else as CSV to `print`, so that the
  /// table is never held whole. Returns the notes.
  std::vector<std::string> write_predictions(
      Dataset rows, const Query& query, const Caller& caller,
      const std::function<void(std::string_view)>& print) const;
  /// Each row's terms, which the coefficients multiply.
  [[nodiscard]] Figures design(Dataset rows, const InputSpec& input = {},
                               const Caller& caller = {}) const;
};

/// How one model predicts one target on test rows. The means are weighted.
struct TestScore {
  std::string model, target;
  bool is_class = false;
  Index rows = 0;   ///< With a target.
  double loss = 0;  ///< The mean squared error, or the share of wrong classes.
  double absolute_error = 0;
  double r2 = 0;
  double baseline = 0;      ///< For classes: the accuracy of always giving the commonest one.
  bool has_rivals = false;  ///< For the same target.
  bool is_best = true;
  /// The loss less the best rival's, and its standard error from the rows' differences.
  double behind = 0, behind_error = 0;
};

struct TestScores {
  std::vector<TestScore> lines;
  std::vector<std::string> notes;

  /// What `ridgeback score` prints, without and with --json.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

/// Compares models on rows that have their columns and their targets.
[[nodiscard]] TestScores score(const std::vector<TableModel>& models, Dataset rows,
                               const Query& query = {}, const Caller& caller = {});

}  // namespace ridgeback
