#pragma once

// What --json prints. Numbers keep every digit, and those that are not finite become null.

#include "classify.hpp"
#include "inference.hpp"

namespace ridgeback::cli {

[[nodiscard]] std::string json_of(const Model& model);
[[nodiscard]] std::string json_of(const Classifier& classifier);
[[nodiscard]] std::string json_of(const job::Outcome& outcome, const RegressionTables& tables);
[[nodiscard]] std::string json_of(const ClassOutcome& outcome);

}  // namespace ridgeback::cli
