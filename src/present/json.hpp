#pragma once

// What --json prints. Numbers keep every digit, and those that are not finite become null.

#include "job/outcome.hpp"
#include "ridgeback/result.hpp"

namespace ridgeback::present {

[[nodiscard]] std::string json_of(const job::Outcome& outcome, const RegressionTables& tables,
                                  const Routes& routes);
/// As in "loo".
[[nodiscard]] const char* key_of(Criterion criterion);

}  // namespace ridgeback::present
