#include "lab/population.hpp"

#include <cmath>

#include "linalg/threads.hpp"

namespace ridgeback::lab {

using Eigen::MatrixXd;
using Eigen::VectorXd;

Population::Population(const Settings& settings, Result& result, double decay) : result_(result) {
  MatrixXd& x = result.x;
  for (Index j = 0; settings.design.empty() && j < x.cols(); ++j) {
    x.col(j) = (x.col(j).array() - 0.5) * std::sqrt(12 / std::pow(double(j + 1), decay));
  }
  squared_radius_ = x.rowwise().squaredNorm().maxCoeff();
}

MatrixXd Population::draw(Index repeat, Index count) const {
  const MatrixXd& x = result_.x;
  VectorXd places(count > 0 ? count : x.rows());
  Random(result_.seed, Purpose::rows, repeat).fill_uniform(span_of(places));
  const Eigen::ArrayX<Index> rows = (places * double(x.rows())).cast<Index>();
  return x(rows, Eigen::indexing::all);
}

VectorXd Population::excess(const MatrixXd& thetas, const VectorXd& theta_star) const {
  return theory::fixed_design_excess(result_.x, thetas, theta_star);
}

double Population::sgd_bound(double rows, double theta_norm) const {
  const double root =
      result_.sigma * std::sqrt(double(result_.x.cols())) + std::sqrt(squared_radius_) * theta_norm;
  return 4 / rows * root * root;
}

Estimate over_repeats(const Settings& settings, const Result& result, Index size,
                      const std::function<VectorXd(Index)>& measure) {
  MatrixXd samples(result.repeats, size);
  linalg::parallel_for(
      result.repeats, linalg::thread_count(settings.execution),
      [&](Index repeat, int /*worker*/) { samples.row(repeat) = measure(repeat); },
      settings.execution.interrupted);
  return Moments(samples).estimate();
}

Estimate part_of(const Estimate& estimate, Index first, Index size) {
  Estimate part(size);
  for (Index k = 0; k < size; ++k) part.take(k, estimate, first + k);
  return part;
}

}  // namespace ridgeback::lab
