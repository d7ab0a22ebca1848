#pragma once

// A feature map's share of a model file.

#include "ridgeback/features.hpp"
#include "store/safetensors.hpp"

namespace ridgeback::store {

/// The archive borrows the map's numbers. Throws Damaged for custom terms.
void add_map(const FeatureMap& map, Archive& archive);

/// Null if the archive has none. Throws Damaged if its numbers do not fit together.
std::shared_ptr<const FeatureMap> map_in(const Archive& archive);

}  // namespace ridgeback::store
