#pragma once

#include "data/row_source.hpp"

namespace ridgeback::data {

/// The same rows with only their first target, for work that depends on the terms alone.
std::shared_ptr<const RowSource> first_target(std::shared_ptr<const RowSource> source);

}  // namespace ridgeback::data
