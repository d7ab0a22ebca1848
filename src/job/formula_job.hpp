#pragma once

#include <set>

#include "discover/validation.hpp"
#include "job/table_job.hpp"
#include "ridgeback/formula.hpp"
#include "ridgeback/inference.hpp"
#include "terms/formula/basis/margin_maker.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback::job {

/// What a formula, or the search for one, adds to a TableJob. Call its functions in their order,
/// and do not move it. With neither, they do what a plain table needs.
class FormulaJob {
 public:
  /// Parses the formula, before any file is read.
  FormulaJob(FormulaOptions options, const CellOptions& cells);

  /// Empty unless a formula is given.
  [[nodiscard]] const std::string& target() const { return formula_.target.name; }
  /// The columns that it names.
  [[nodiscard]] std::vector<std::string> names() const;
  /// Reads the columns that it needs.
  [[nodiscard]] TableJob read(std::unique_ptr<table::Source> source, TableOptions columns,
                              table::Needs needs, Options options);

  /// Searches if that was asked for, and encodes the job, whose folds are set. Throws InvalidInput,
  /// by line and column, for a value outside a transform's domain.
  void encode(TableJob& job, bool has_classes);

  /// `solve` fits the encoded job with one penalty, if its terms are not to have their own. The
  /// outcome's held-out errors are in the target's units. The job's encoding gains its record.
  [[nodiscard]] Outcome fit(TableJob& job, const std::function<Outcome()>& solve);

  /// The table's rows' held-out predictions in the target's units, NaN where a row was not tested.
  /// With `singly`, rows are held out as if the job had been given no folds.
  [[nodiscard]] Eigen::MatrixXd held_out_predictions(TableJob& job, const Outcome& outcome,
                                                     bool singly) const;

  /// The test rows' mean squared error after a search on the training rows. Absent unless the
  /// formula was found.
  [[nodiscard]] std::optional<double> error_of_search(const TableJob& job,
                                                      const Split& split) const;

  /// For the job's path: how its penalty was chosen, and the lines of its regression table, in
  /// which each level of a category is measured from the first.
  [[nodiscard]] InferenceOptions inference_options(const TableJob& job,
                                                   const Outcome& outcome) const;
  /// What prediction intervals need, from the job's path. They allow for all that the rows chose.
  [[nodiscard]] std::vector<Uncertainty> uncertainties(TableJob& job, const Outcome& outcome,
                                                       WeightKind weights) const;
  /// Gives the jackknife the errors of the outcome's own held-out rows, for where single rows that
  /// are left out would flatter it.
  void recalibrate(TableJob& job, const Outcome& outcome, WeightKind kind,
                   std::vector<Uncertainty>& all) const;

 private:
  [[nodiscard]] PenaltyChoice penalty_choice(const Outcome& outcome) const;
  void choose_columns(const table::Source& source, TableOptions& columns, table::Needs& needs,
                      Objective& objective);
  /// Parses the text with the columns that were read, and checks it against their cells.
  void settle(const table::Table& table, const Execution& execution);
  [[nodiscard]] bool tunes_each_term(const TableJob& job) const;
  [[nodiscard]] Outcome fit_each_term(TableJob& job, std::optional<formula::TermFit>& posterior);
  /// Gives the record its response and effects, and the outcome its errors in the target's units.
  void describe(TableJob& job, std::optional<formula::TermFit> posterior, Outcome& outcome,
                formula::Record& record);
  [[nodiscard]] table::Column searched_target(const table::Table& table) const;
  // These two judge on the given folds of the table, or else on shuffled ones.
  [[nodiscard]] formula::Verdict search(const TableJob& job, const Folds& folds) const;
  [[nodiscard]] formula::HeldOutRows retune_in_folds(const TableJob& job, const Options& options,
                                                     const Folds& folds) const;
  /// The search or the tuning, repeated in shuffled folds.
  [[nodiscard]] formula::HeldOutRows held_out_singly(const TableJob& job,
                                                     const Outcome& outcome) const;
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
  std::unique_ptr<formula::MarginMaker> maker_;
  formula::HeldOutRows held_out_;
  bool has_own_penalties_ = false, has_classes_ = false;
};

}  // namespace ridgeback::job
