#include "solvers/sgd/row_block.hpp"

namespace ridgeback::engine {

void SparseRowBlock::load(std::span<const Range> runs) {
  rows_.clear();
  for (const Range& run : runs) {
    for (Index i = 0; i < run.size; ++i) rows_.push_back(run.first + i);
  }
}

ArrayXd SparseRowBlock::row(Index place) const {
  ArrayXd values = ArrayXd::Zero(matrix_->width());
  matrix_->for_each(rows_[place], [&](Index j, double value) { values[j] = value; });
  return values;
}

Eigen::ArrayX3d SparseRowBlock::tally(const ArrayXd& shifts, std::span<const double> weights) {
  Eigen::Array3Xd sums = Eigen::Array3Xd::Zero(3, matrix_->width());
  double total = 0;
  for (Index i = 0; i < std::ssize(rows_); ++i) {
    const double weight = weights[i];
    total += weight;
    matrix_->for_each(rows_[i], [&](Index j, double value) {
      if (value == 0) return;
      const double v = value - shifts[j];
      sums.col(j) += Eigen::Array3d(weight * v, weight * v * v, weight);
    });
  }
  Eigen::ArrayX3d result = sums.transpose();
  const ArrayXd absent = total - result.col(2);
  full_ = absent == 0;
  result.col(0) -= absent * shifts;
  result.col(1) += absent * shifts * shifts;
  return result;
}

// With z = v − c for a sparse v, θ is kept as u + β·Gc. A step of −a·Gz takes a·Gv from u and adds
// a to β, and zᵀθ = vᵀu + β·vᵀGc − cᵀu − β·cᵀGc. The mean of the iterates takes each step in
// proportion to the iterates that are still to come. A full column is centred entry by entry
// instead, since only there can the centre dwarf the spread.
ArrayXd SparseRowBlock::descend(const Frame& frame, std::span<const Visit> visits,
                                const double* targets, Eigen::Ref<ArrayXd> theta) const {
  struct Column {
    double shift, gain, gained_centre, u, mean_u;
  };
  const ArrayXd centres = full_.select(0, frame.centres), gained = frame.gains * centres;
  std::vector<Column> columns(theta.size());
  for (Index j = 0; j < theta.size(); ++j) {
    columns[j] = {frame.centres[j] - centres[j], frame.gains[j], gained[j], theta[j], theta[j]};
  }
  const double centre_norm = (centres * gained).sum();
  double centre_u = (centres * theta).sum(), beta = 0, mean_beta = 0;
  auto remaining = static_cast<double>(visits.size());
  for (const auto& [place, weight] : visits) {
    double along_u = 0, along_centre = 0, norm = centre_norm;
    matrix_->for_each(rows_[place], [&](Index j, double value) {
      const Column& column = columns[j];
      const double v = value - column.shift;
      along_u += v * column.u;
      along_centre += v * column.gained_centre;
      norm += v * column.gain * v;
    });
    const double fitted = along_u - centre_u + beta * (along_centre - centre_norm);
    const double move =
        step_length(frame.step * weight, norm - 2 * along_centre) * (fitted - targets[place]);
    const double share = remaining-- / double(visits.size());
    matrix_->for_each(rows_[place], [&](Index j, double value) {
      Column& column = columns[j];
      const double change = move * (column.gain * (value - column.shift));
      column.u -= change;
      column.mean_u -= share * change;
    });
    centre_u -= move * along_centre;
    beta += move;
    mean_beta += share * move;
  }
  ArrayXd mean(theta.size());
  for (Index j = 0; j < theta.size(); ++j) {
    theta[j] = columns[j].u + beta * gained[j];
    mean[j] = columns[j].mean_u + mean_beta * gained[j];
  }
  return mean;
}

}  // namespace ridgeback::engine
