#pragma once

#include "ridgeback/fit.hpp"
#include "table.hpp"

namespace ridgeback::cli {

/// A factor for each term, from arguments of the form COLUMN=FACTOR; empty if there are none.
/// `features` are the table's columns in X.
Eigen::VectorXd penalty_factors(const std::vector<std::string>& arguments, const Table& table,
                                const std::vector<Index>& features, const Objective& objective);

}  // namespace ridgeback::cli
