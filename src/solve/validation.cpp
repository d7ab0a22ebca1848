#include "solve/validation.hpp"

#include <cmath>

#include "ridgeback/error.hpp"

namespace ridgeback::engine {

Curve curve_over_folds(const std::vector<MatrixXd>& errors) {
  const auto count = static_cast<double>(errors.size());
  Curve curve{.criterion = Criterion::folds};
  curve.folds = std::ssize(errors);
  curve.scores = curve.standard_errors = MatrixXd::Zero(errors[0].rows(), errors[0].cols());
  for (const MatrixXd& fold : errors) curve.scores += fold / count;
  for (const MatrixXd& fold : errors) curve.standard_errors += (fold - curve.scores).cwiseAbs2();
  curve.standard_errors = (curve.standard_errors / (count * std::max(count - 1, 1.0))).cwiseSqrt();
  return curve;
}

VectorXd falling_grid(double top, double depth, Index count) {
  const auto last = static_cast<double>(std::max<Index>(count - 1, 1));
  return VectorXd::NullaryExpr(count,
                               [&](Index l) { return top * std::pow(depth, double(l) / last); });
}

}  // namespace ridgeback::engine
