#pragma once

// An outcome as text for a terminal.

#include <string_view>

#include "job/outcome.hpp"

namespace ridgeback::present {

using job::Outcome;

/// One screen, for a regression.
[[nodiscard]] std::string summary_of(const Outcome& outcome);

/// Its parts: a labelled line, the lines on rows and columns, and the one on a target's penalty.
[[nodiscard]] std::string fact(std::string_view label, std::string_view value);
[[nodiscard]] std::string data_facts(const Outcome& outcome);
[[nodiscard]] std::string penalty_fact(const Outcome& outcome, Index target);
/// As in "leave-one-out" and "5 folds".
[[nodiscard]] std::string name_of(Criterion criterion, Index folds);

}  // namespace ridgeback::present
