#pragma once

#include "driver/plan.hpp"
#include "job/formula_job.hpp"
#include "ridgeback/result.hpp"

namespace ridgeback::driver {

/// One fit, from its data to its outcome, and all that is later worked out from its rows.
class Run {
 public:
  Run(Origin& origin, Plan plan);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  /// Works out what the spec asks for beyond the model, and writes its files.
  void deliver();

  // As in Result.
  [[nodiscard]] Routes routes() const;
  [[nodiscard]] Figures held_out();
  [[nodiscard]] Figures influence();
  [[nodiscard]] Figures design();
  [[nodiscard]] RegressionTables regression_tables(const std::string& cov,
                                                   std::optional<double> level);
  [[nodiscard]] const std::vector<Uncertainty>& uncertainties();
  [[nodiscard]] const std::vector<std::vector<Importance>>& importance();
  [[nodiscard]] Page report();

  Plan plan;
  job::Outcome outcome;
  TableModel model;
  RegressionTables tables;  ///< Those that the spec asked for.
  std::vector<std::string> notes;

 private:
  void read(Origin& origin);
  void fit_table();
  void note(const std::string& message);
  /// The job, unless the rules refuse the spec with this option added.
  [[nodiscard]] job::TableJob& job_with(LaterRequest request,
                                        const std::function<void(Spec&)>& add_option);
  /// The model is made by then, so asking for more output never changes it.
  void factor_for(const char* what);
  [[nodiscard]] WeightKind weight_kind() const;
  /// Keeps these rows of the table, and gives them their positions in the source.
  [[nodiscard]] Figures placed(Figures figures, std::vector<Index> rows) const;

  DataKind kind_;
  std::optional<job::TableJob> job_;  // Absent for a summary.
  job::FormulaJob formula_;
  std::vector<Uncertainty> uncertainties_;
  std::vector<std::vector<Importance>> importance_;
};

}  // namespace ridgeback::driver
