#pragma once

#include <set>

#include "formula/validation.hpp"
#include "job/table_job.hpp"
#include "ridgeback/formula.hpp"
#include "ridgeback/inference.hpp"

namespace ridgeback::job {

/// What a formula, or the search for one, adds to a TableJob. Call its functions in their order.
/// With neither, they do what a plain table needs.
class FormulaJob {
 public:
  /// Parses the formula, before any file is read.
  FormulaJob(FormulaOptions options, const CellOptions& cells);

  /// The columns that it names.
  [[nodiscard]] std::vector<std::string> names() const;
  /// Reads the columns that it needs.
  [[nodiscard]] TableJob read(std::unique_ptr<table::Source> source, TableOptions columns,
                              table::Needs needs, Options options);

  struct Wishes {
    bool one_penalty = false;  ///< Beyond what the options say, as for the lasso.
    bool inference = false;    ///< `inference_options` will be called. It changes no model.
  };
  /// Searches if that was asked for, and encodes the job, whose folds are set. Throws InvalidInput,
  /// by line and column, for a value outside a transform's domain.
  void encode(TableJob& job, const Wishes& wishes);

  /// `solve` fits the encoded job with one penalty, if its terms are not to have their own. The
  /// outcome's held-out errors are in the target's units. The job's encoding gains its record.
  [[nodiscard]] Outcome fit(TableJob& job, const std::function<Outcome()>& solve);

  /// The table's rows' held-out predictions, NaN where a row was not tested; empty if the job's own
  /// are right.
  [[nodiscard]] Eigen::MatrixXd held_out_predictions(Index rows) const;

  /// For the job's path: how its penalty was chosen, and the lines of its regression table, in
  /// which each level of a category is measured from the first.
  [[nodiscard]] InferenceOptions inference_options(const TableJob& job,
                                                   const Outcome& outcome) const;
  /// What prediction intervals need, from the job's path. They allow for all that the rows chose.
  [[nodiscard]] std::vector<Uncertainty> uncertainties(const TableJob& job, const Outcome& outcome,
                                                       WeightKind weights) const;

 private:
  [[nodiscard]] PenaltyChoice penalty_choice(const Outcome& outcome) const;
  void choose_columns(const table::Source& source, TableOptions& columns, table::Needs& needs,
                      Objective& objective);
  /// Parses the text with the columns that were read, and checks it against their cells.
  void settle(const table::Table& table, const Execution& execution);
  [[nodiscard]] Outcome fit_each_term(TableJob& job, std::optional<formula::TermFit>& posterior);
  // These two judge on the given folds of the table, or else on shuffled ones.
  [[nodiscard]] formula::Verdict search(const TableJob& job, const Folds& folds) const;
  [[nodiscard]] formula::HeldOutRows retune_in_folds(const TableJob& job, const Options& options,
                                                     const Folds& folds) const;
  /// Of the sample's rows, by a fit with one penalty.
  [[nodiscard]] formula::HeldOutRows left_out_predictions(TableJob& job, const Outcome& outcome,
                                                          const formula::Response& response) const;

  FormulaOptions options_;
  CellOptions cells_;
  formula::Formula formula_;
  std::set<std::string> beside_dot_;  // Read as the formula names them, though `.` lacks them.
  formula::Sample sample_;
  std::optional<formula::Verdict> verdict_;
  std::shared_ptr<const formula::FormulaTerms> terms_;
  std::vector<Contrast> contrasts_;
  formula::HeldOutRows held_out_;
  bool has_own_penalties_ = false;
};

}  // namespace ridgeback::job
