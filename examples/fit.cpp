#include <iomanip>
#include <iostream>
#include <ridgeback/ridgeback.hpp>

int main() {
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(1000, 3);
  const Eigen::VectorXd y = x * Eigen::Vector3d(2, -1, 0.5) + 0.1 * Eigen::VectorXd::Random(1000);
  const ridgeback::Fit fit = ridgeback::fit({.x = x, .y = y});  // λ by exact leave-one-out
  std::cout << "lambda " << fit.model.lambdas[0] << ", error " << fit.selection->scores[0] << '\n';
  std::cout << std::fixed << std::setprecision(1) << "slopes "
            << fit.model.coefficients.to_eigen().transpose() << '\n';
}
