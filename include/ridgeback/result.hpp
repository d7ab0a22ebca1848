#pragma once

#include "ridgeback/diagnosis.hpp"
#include "ridgeback/inference.hpp"
#include "ridgeback/table_model.hpp"

namespace ridgeback {

namespace driver {
class Run;
}

/// Standard errors, tests and intervals, for each target.
struct RegressionTables {
  std::vector<Inference> targets;
  std::vector<std::string> names;  ///< Of the tables' lines.
  double level = 0.95;

  /// A list of what `fit --json` has under `inference` for each target.
  [[nodiscard]] std::string json() const;
};

/// The way that a fit took, in the words of docs/architecture.md.
struct Routes {
  std::string data;        ///< "memory", "streamed" or "summary".
  std::string terms;       ///< "plain", "powers", "map", "kernel", "formula" or "auto".
  std::string solver;      ///< "direct", "cg", "descent" or "sgd".
  std::string method;      ///< As in Report.
  std::string form;        ///< "primal" (terms × terms) or "dual" (rows × rows).
  std::string precision;   ///< Of the Gram matrix: "float64" or "float32".
  std::string tuning;      ///< "given", "norm", "loo", "gcv", "evidence" or "folds".
  std::string validation;  ///< Of the held-out figures: "none", "loo", "gcv" or "folds".
  std::string device;      ///< "cpu" or "cuda".
};

/// A fitted model with its held-out figures. It holds the table's used cells, or its open files,
/// for the functions that work on the training rows. Use it from one thread at a time.
class Result {
 public:
  /// It has what intervals need if the spec asked for `intervals`.
  [[nodiscard]] const TableModel& model() const;
  [[nodiscard]] const Fit& fit() const;
  /// The mean squared error on rows that were held out, one a target, or one a class's score.
  [[nodiscard]] const Eigen::VectorXd& held_out_errors() const;
  [[nodiscard]] Routes routes() const;

  /// What `ridgeback fit` prints, without and with --json.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
  /// On how the table was read, and on what needs a look. Show both to the user.
  [[nodiscard]] const std::vector<std::string>& notes() const;
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// A sentence for each target that is an exact function of some columns.
  [[nodiscard]] const std::vector<std::string>& leaks() const;

  // These work on the training rows. Each throws InvalidInput where its option would be refused.

  /// Each row's prediction by a model that was fitted without it.
  [[nodiscard]] Figures held_out();
  /// Each row's leverage and Cook's distance.
  [[nodiscard]] Figures influence();
  /// For each target, its columns from the most important down.
  [[nodiscard]] std::vector<std::vector<Importance>> importance();
  /// Each row's terms.
  [[nodiscard]] Figures design();
  /// `cov` and `level` are as in the spec, whose own are the defaults.
  [[nodiscard]] RegressionTables regression_tables(const std::string& cov = {},
                                                   std::optional<double> level = {});
  /// The model with what intervals need.
  [[nodiscard]] TableModel with_intervals();
  [[nodiscard]] Page report();

  /// For the library's own use.
  explicit Result(std::shared_ptr<driver::Run> run) : run_(std::move(run)) {}

 private:
  std::shared_ptr<driver::Run> run_;
};

/// Reads the data, makes the terms, fits, tunes and judges, and writes the files that the spec
/// names. Throws InvalidInput for options that do not go together, before any row is read, and by
/// line and column for what cannot be used.
[[nodiscard]] Result fit(Dataset data, const Spec& spec, const Caller& caller = {});

/// The column that a formula predicts.
[[nodiscard]] std::string target_of(const std::string& formula);

}  // namespace ridgeback
