#pragma once

// What the experiments share in showing their numbers.

#include <string>
#include <vector>

#include "lab/experiment.hpp"
#include "report/page.hpp"
#include "report/palette.hpp"
#include "report/text.hpp"

namespace ridgeback::lab {

/// Stores the means under `name` and their standard errors under `name`_se.
void record(Result& result, const std::string& name, const Estimate& estimate);

/// Dots with bars of two standard errors.
Series dots(std::string name, Color color, const Eigen::VectorXd& x, const Estimate& estimate);

/// "0.00123 ± 4e-5": entry k with its standard error.
std::string with_error(const Estimate& estimate, Index k);

/// A sentence on how far `subject`, which was simulated, lies from the formula.
std::string agreement(const std::string& subject, const Estimate& simulated,
                      const Eigen::VectorXd& exact);

/// Adds a finding if the rank falls short of the number of columns.
void note_rank(Result& result, Index rank);

Eigen::VectorXd as_vector(const std::vector<Index>& sizes);

}  // namespace ridgeback::lab
