#include "lab/present.hpp"

#include <algorithm>
#include <cmath>

namespace ridgeback::lab {

using report::join;
using report::number;

void record(Result& result, const std::string& name, const Estimate& estimate) {
  result.values[name] = estimate.mean;
  result.values[name + "_se"] = estimate.error;
}

Series dots(std::string name, Color color, const Eigen::VectorXd& x, const Estimate& estimate) {
  return {std::move(name), Mark::points, color, x, estimate.mean, 2 * estimate.error};
}

std::string with_error(const Estimate& estimate, Index k) {
  const double mean = estimate.mean[k];
  const double error = estimate.error[k];
  if (error <= 1e-13 * std::abs(mean)) return number(mean, 6) + " ± 0";  // It is only rounding.
  // Both end at the error's first digit, in decimals unless that is far from the point.
  const double last = std::floor(std::log10(error));
  if (last >= -6 && last <= 0 && std::abs(mean) < 1e7)
    return join(report::fixed(mean, int(-last)), " ± ", report::fixed(error, int(-last)));
  const double digits = std::floor(std::log10(std::abs(mean))) - last + 1;
  return join(number(mean, digits > 2 ? int(std::min(digits, 6.0)) : 2), " ± ", number(error, 1));
}

std::string agreement(const std::string& subject, const Estimate& simulated,
                      const Eigen::VectorXd& exact) {
  const Eigen::ArrayXd gaps = (simulated.mean - exact).array().abs();
  // Where nothing varied from one repeat to the next, what is left is rounding.
  const Eigen::ArrayXd rounding = 1e-12 * exact.array().abs() + 1e-20 * exact.cwiseAbs().maxCoeff();
  if ((simulated.error.array() <= rounding).all() || simulated.error.maxCoeff() < 1e-25) {
    return join(subject, " does not vary, and differs from the formula by at most ",
                number(gaps.maxCoeff(), 1), ".");
  }
  const Eigen::ArrayXd errors = gaps / (simulated.error.array() + rounding);
  return join(subject, " is within two standard errors of the formula at ", (errors <= 2).count(),
              " of ", report::counted(errors.size(), "point"), "; the widest gap is ",
              number(errors.maxCoeff(), 2), " standard errors.");
}

void note_rank(Result& result, Index rank) {
  if (rank == result.x.cols()) return;
  result.section.findings.push_back(
      join("The design has rank ", rank, ", and the rank stands for d in the formulas."));
}

Eigen::VectorXd as_vector(const std::vector<Index>& sizes) {
  Eigen::VectorXd values(sizes.size());
  std::ranges::copy(sizes, values.data());
  return values;
}

}  // namespace ridgeback::lab
