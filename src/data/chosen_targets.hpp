#pragma once

#include "data/row_source.hpp"

namespace ridgeback::data {

/// The same rows with only these targets, which rise.
std::shared_ptr<const RowSource> chosen_targets(std::shared_ptr<const RowSource> source,
                                                std::vector<Index> targets);

}  // namespace ridgeback::data
