#pragma once

#include "ridgeback/inference.hpp"

namespace ridgeback::stats {

/// predict_intervals on the scale of the terms, as engine::sum_terms predicts.
Intervals intervals_of_sums(const Model& model, const std::vector<Uncertainty>& uncertainties,
                            const Design& x, const IntervalOptions& options,
                            const Execution& execution);

}  // namespace ridgeback::stats
