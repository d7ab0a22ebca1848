#pragma once

#include "job/table_job.hpp"

namespace ridgeback::present {

/// The report on a completed outcome. Unless each of a formula's terms has its own penalty, the job
/// needs its path.
[[nodiscard]] Page report_on(job::TableJob& job, const job::Outcome& outcome);

}  // namespace ridgeback::present
