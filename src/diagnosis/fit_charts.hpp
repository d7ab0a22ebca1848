#pragma once

// The charts of a report on a fit, each for one target.

#include <string>
#include <vector>

#include "ridgeback/diagnosis.hpp"

namespace ridgeback::report {

/// Marks the model's penalty.
Rule fitted_rule(double lambda);

/// `effects` is terms × penalties: the change in the prediction for one deviation of each term.
/// Those largest in column `fitted` are named.
Chart coefficient_chart(const Eigen::VectorXd& lambdas, const Eigen::MatrixXd& effects,
                        const std::vector<std::string>& names, Eigen::Index fitted);

/// Leave-one-out for some rows: rows × frames.
struct HeldOutRows {
  std::vector<Eigen::Index> rows;
  Eigen::MatrixXd predictions;
  Eigen::MatrixXd residuals;
  Eigen::MatrixXd leverages;
};

/// Both start at column `fitted` of the frames.
Chart residual_chart(const HeldOutRows& sample, const Eigen::VectorXd& frames, Eigen::Index fitted);
Chart influence_chart(const HeldOutRows& sample, const HeldOutRows& leaders,
                      const Eigen::VectorXd& frames, Eigen::Index fitted);

}  // namespace ridgeback::report
