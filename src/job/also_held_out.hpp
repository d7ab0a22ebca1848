#pragma once

#include "job/formula_job.hpp"

namespace ridgeback::job {

// Errors beside the stated one, for a table in memory whose rows are not independent. Each comes
// from refits with the model's own terms and penalties. Call them before the outcome is completed.

/// Adds the error on the last quarter of the rows by date, if the table has dates.
void judge_on_later_rows(const TableJob& job, Outcome& outcome);
/// Adds the error on whole blocks of rows, if the table has some and that error is clearly higher.
void judge_on_new_groups(const TableJob& job, const FormulaJob& formula, Outcome& outcome);

}  // namespace ridgeback::job
