#pragma once

#include "ridgeback/fit.hpp"

namespace ridgeback::engine {

/// As held_out_on_folds, for any way to fit. A fold's training rows are chosen through their
/// weights, and a fold whose training rows have none predicts NaN.
[[nodiscard]] Eigen::MatrixXd held_out_by_refits(const Data& data, const Folds& folds,
                                                 const Execution& execution,
                                                 const std::function<Model(const Data&)>& refit);

}  // namespace ridgeback::engine
