#pragma once

// The lines of a summary that a formula adds. Each is empty for a model without one.

#include "job/outcome.hpp"

namespace ridgeback::present {

using job::Outcome;

/// Whether its coefficients mean something one by one, as those of a curve do not.
[[nodiscard]] bool has_readable_coefficients(const Model& model);

[[nodiscard]] std::string formula_facts(const Model& model);
/// What the held-out error includes, and how plain ridge did.
[[nodiscard]] std::string search_facts(const Outcome& outcome);
[[nodiscard]] std::string ranking_of(const Model& model, std::size_t most);

/// The model's effects, then how well it predicts held-out rows.
[[nodiscard]] Page formula_page(const Outcome& outcome, const std::string& title);

}  // namespace ridgeback::present
