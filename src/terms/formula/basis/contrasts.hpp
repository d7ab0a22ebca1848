#pragma once

// The lines of a formula's regression table. A penalised model has a term for every level of a
// category, and the table measures each level from the reference, as R and statsmodels do.

#include "ridgeback/inference.hpp"
#include "terms/formula/basis/layout.hpp"

namespace ridgeback::formula {

/// The coefficients that the `reference` parts need to give the model's predictions, as sums of
/// the model's own. Both were laid out from one formula by one MarginMaker. Smooth terms stay out.
[[nodiscard]] std::vector<Contrast> contrasts_of(const FormulaTerms& terms,
                                                 const std::vector<Part>& reference,
                                                 bool has_intercept);

[[nodiscard]] std::vector<SmoothTerm> smooths_of(const FormulaTerms& terms);

}  // namespace ridgeback::formula
