#pragma once

// What a fit means for someone who will use its predictions, in the target's own units.

#include "job/outcome.hpp"

namespace ridgeback::present {

/// The summary's lines on later rows, on new groups and on more rows.
[[nodiscard]] std::string outlook_facts(const job::Outcome& outcome, Index target);
/// The most important columns as a table; empty if their importance is not known.
[[nodiscard]] std::string importance_table(const job::Outcome& outcome, Index target);

/// The section with which a report opens.
[[nodiscard]] Section overview_of(const job::Outcome& outcome, Index target);

}  // namespace ridgeback::present
