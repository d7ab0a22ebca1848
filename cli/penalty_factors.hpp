#pragma once

#include "job/table_job.hpp"

namespace ridgeback::cli {

/// One for each term, from arguments such as age,sex=0. Empty if there are none.
[[nodiscard]] Eigen::VectorXd penalty_factors(const std::vector<std::string>& arguments,
                                              const job::TableJob& job);

}  // namespace ridgeback::cli
