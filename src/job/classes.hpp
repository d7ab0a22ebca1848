#pragma once

#include "job/formula_job.hpp"

namespace ridgeback::job {

/// What classes add to a TableJob. They are coded as targets of ±1, which any terms, penalty and
/// solver then fit as a regression.
class ClassJob {
 public:
  /// Replaces the targets of a job that has one target of levels or, for several labels a row, a
  /// target of 0 and 1 for each.
  ClassJob(TableJob& job, bool balanced);

  /// Gives the regression's outcome its classification, calibrated and judged on held-out rows.
  void complete(TableJob& job, const FormulaJob& formula, Outcome& outcome) const;

 private:
  Classes classes_;
  Array labels_;
  bool is_balanced_;
};

}  // namespace ridgeback::job
