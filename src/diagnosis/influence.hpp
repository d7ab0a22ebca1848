#pragma once

#include <vector>

#include "ridgeback/path.hpp"

namespace ridgeback::stats {

/// Up to `count` rows of positive weight, rising: all of them, or one drawn from each of that many
/// equal stretches. The same data gives the same rows.
std::vector<Index> sample_rows(const Data& data, Index count);

/// The rows that pull a fit most.
struct Influence {
  std::vector<Index> rows;  ///< The most influential first.
  /// Cook's distance times the degrees of freedom and σ²: wᵢhᵢeᵢ², e being the held-out residual
  /// and w the weight over its mean.
  Eigen::VectorXd sizes;
  /// How many rows were ranked exactly, if the others were ruled out by a rough pass; else 0.
  Index screened_to = 0;
};

/// The `count` most influential rows for each of the first `targets` targets of the model.
///
/// Exact leverages for all rows would cost about half a fit. So on large data one product with
/// the rows gives their residuals and a sketch of their leverages, and only the leaders are ranked.
std::vector<Influence> most_influential(const Path& path, const Data& data, const Model& model,
                                        Index targets, Index count, const Execution& execution);

/// The given rows of a matrix, in double.
Eigen::MatrixXd rows_of(const MatrixView& matrix, const std::vector<Index>& rows);

/// Whether leave-one-out for every row takes only hundredths of a second, or little beside the fit.
bool all_rows_are_cheap(const Path& path, const Model& model);

}  // namespace ridgeback::stats
