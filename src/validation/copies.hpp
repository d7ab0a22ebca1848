#pragma once

#include "ridgeback/dependence.hpp"

namespace ridgeback::engine {

/// Calls fit_on(data). For a search without a grid or folds, the caller's arrays have any copies
/// merged first. A table sees to its own.
template <class FitOn>
auto with_copies_merged(const Data& data, const Options& options, const FitOn& fit_on) {
  const bool searches = options.penalty.values.empty() && options.tuning.grid.values.empty() &&
                        options.tuning.folds.splits.empty() && !data.x.source();
  const Copies copies = searches ? find_copies(data, options.execution) : Copies();
  if (copies.count == 0) return fit_on(data);
  const Eigen::VectorXd weights = copies.merged_weights(data.weights);
  auto found = fit_on(Data{data.x, data.y, weights});
  if constexpr (requires { found.fit; }) {
    copies.add_to(found.fit);
  } else {
    copies.add_to(found);
  }
  if constexpr (requires { found.predictions; })
    found.predictions = copies.spread(std::move(found.predictions));
  return found;
}

}  // namespace ridgeback::engine
