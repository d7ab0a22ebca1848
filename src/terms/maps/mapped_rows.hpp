#pragma once

#include "data/row_source.hpp"

namespace ridgeback::features {

/// The rows with the terms of a model or an objective: the map's, if there is one, else the powers
/// 1 to `degree`. Throws InvalidInput if X does not suit the map or has a value that is not finite.
std::shared_ptr<const data::RowSource> term_rows(std::shared_ptr<const data::RowSource> source,
                                                 int degree,
                                                 const std::shared_ptr<const FeatureMap>& map,
                                                 std::shared_ptr<const linalg::Backend> backend);

/// How many terms that gives for so many features.
Index count_terms(Index features, int degree, const std::shared_ptr<const FeatureMap>& map);

/// Whether the terms are made wherever the back end is, and not on the processor alone.
bool runs_on_device(const std::shared_ptr<const FeatureMap>& map);

/// How many rows of computed terms to make at a time, for a single use.
Index block_rows(const linalg::Backend& backend, Index terms);

}  // namespace ridgeback::features
