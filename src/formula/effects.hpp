#pragma once

#include "formula/record.hpp"
#include "formula/term_fit.hpp"
#include "table/schema.hpp"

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
