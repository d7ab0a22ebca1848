#pragma once

#include "ridgeback/array.hpp"

/// What the theory and the lab ask of their input. Each throws InvalidInput.
namespace ridgeback::stats {

void check_sigma(double sigma);
/// Every entry is finite, and small enough to be squared and summed.
void check_entries(const Eigen::Ref<const Eigen::MatrixXd>& values, const char* name,
                   Index first_row = 0);
/// θ* has usable entries, one for each of the design's columns.
void check_theta(const Eigen::VectorXd& theta, Index columns);
/// A copy of Σ, which is a symmetric matrix or one column that holds its diagonal.
Eigen::MatrixXd checked_covariance(const MatrixView& covariance);
/// Σ·right, after the same checks.
Eigen::MatrixXd covariance_times(const MatrixView& covariance, const Eigen::MatrixXd& right);

}  // namespace ridgeback::stats
