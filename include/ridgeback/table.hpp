#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ridgeback/arrow.hpp"
#include "ridgeback/chart.hpp"
#include "ridgeback/fit.hpp"
#include "ridgeback/formula.hpp"
#include "ridgeback/result.hpp"
#include "ridgeback/table_options.hpp"

/// Models of tables with text, dates and missing values, as `ridgeback fit` makes them. A table is
/// a stream of Arrow record batches, which these functions take over and release.
namespace ridgeback {

/// `fit` of result.hpp, for a program that has the engine's own options, such as folds of its own.
/// It holds the table's used cells while it lives, for the report.
class TableFit {
 public:
  /// Standardises the numbers unless the options say otherwise. Throws InvalidInput, by row and
  /// column, for what cannot be used.
  TableFit(ArrowArrayStream* table, const TableOptions& columns,
           const Options& options = {.objective = {.standardize = true}},
           const FormulaOptions& formula = {});

  /// Its model has the encoding, and names for the terms and the targets.
  [[nodiscard]] const Fit& fit() const;
  /// The mean squared error on rows that were left out, one a target.
  [[nodiscard]] const Eigen::VectorXd& held_out_errors() const;
  /// One screen of text, which says what was dropped, filled, left out or encoded.
  [[nodiscard]] std::string summary() const;
  /// A sentence for each target that is an exact function of some columns.
  [[nodiscard]] const std::vector<std::string>& leaks() const;
  /// Show them to the user.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// From one thread at a time.
  [[nodiscard]] Page report() const;

 private:
  mutable Result result_;
};

struct TablePredictions {
  Eigen::MatrixXd values;  ///< rows × targets: every row, in order.
  /// How many rows lie far outside the training data, had an unknown level or were filled.
  std::vector<std::string> notes;
  std::vector<std::string> names;  ///< Of the columns of an explanation.
};

/// Finds the model's columns by name, and passes over the others.
[[nodiscard]] TablePredictions predict(const Model& model, ArrowArrayStream* table,
                                       const CellOptions& options = {},
                                       const Execution& execution = {});

/// The same with the columns: the prediction, a baseline, and each effect's share in the target's
/// units. The baseline and the shares add up to the prediction.
[[nodiscard]] TablePredictions explain(const Model& model, ArrowArrayStream* table,
                                       const CellOptions& options = {},
                                       const Execution& execution = {});

}  // namespace ridgeback
