#pragma once

#include "table/schema.hpp"
#include "terms/formula/record.hpp"
#include "terms/formula/term_fit.hpp"

namespace ridgeback::formula {

/// Each row's sum of the terms times their coefficients, without an intercept.
[[nodiscard]] Eigen::VectorXd sum_terms(const FormulaTerms& terms,
                                        const Eigen::VectorXd& coefficients,
                                        const MatrixView& cells);

/// Sets the record's effects, measured and traced on these training rows. Without a `posterior`
/// they have no bands and no degrees of freedom.
void add_effects(Record& record, const FormulaTerms& terms, const Eigen::VectorXd& coefficients,
                 const TermFit* posterior, const table::Schema& schema, const Sample& rows);

}  // namespace ridgeback::formula
